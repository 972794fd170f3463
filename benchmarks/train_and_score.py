"""Time one `earwise train` from a cold feature cache, with its peak memory, and score its model.

    python benchmarks/train_and_score.py TASK DATA SCORED_DATA RUN [OPTIONS OF TRAIN]...

It prints one line of JSON. Linux only, for the way it reads the memory.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

EARWISE = [sys.executable, "-m", "earwise"]


def main(task: str, data: str, scored_data: str, run: str, *options: str) -> None:
    with tempfile.TemporaryDirectory() as cache:
        start = time.perf_counter()
        subprocess.run(
            [*EARWISE, "train", task, data, "--out", run, *options],
            env=os.environ | {"EARWISE_CACHE": cache},
            stdout=sys.stderr,
            check=True,
        )
        seconds = time.perf_counter() - start
    peak_kilobytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    last = json.loads(Path(run, "metrics.jsonl").read_text().splitlines()[-1])
    start = time.perf_counter()
    scores = json.loads(subprocess.check_output([*EARWISE, "eval", run, scored_data, "--json"]))
    scores = {name: value for name, value in scores.items() if not isinstance(value, list)}
    figures = {
        "seconds": round(seconds, 1),
        "peak_gb": round(peak_kilobytes * 1024 / 1e9, 2),
        "epochs": round(last["epoch"], 2),
        "eval_seconds": round(time.perf_counter() - start, 1),
    }
    print(json.dumps(figures | scores))


if __name__ == "__main__":
    main(*sys.argv[1:])
