"""Time every feature through the command and through Python, beside its peer, as a Markdown table.

    python benchmarks/speed.py DATA... [--minutes 150] [--only FEATURE]...

DATA holds a part of LibriSpeech and Speech Commands, as they unpack. The small input has a minute
of each, and the large one `--minutes`. A peer that is not installed is left out. Linux only.
"""

import argparse
import contextlib
import functools
import multiprocessing
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import speed_inputs
from speed_features import FEATURES, command_of, send_sound
from speed_inputs import Inputs

SMALL_SECONDS = 60
COLUMNS = "Feature", "Command: small", "large", "Python: small", "large", "Arithmetic", "Peer"


def in_new_process(work: Callable[..., Any], *arguments: object) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def peak_megabytes(process: int) -> float:
    status = Path(f"/proc/{process}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1e3


def time_command(name: str) -> tuple[float, float]:
    command = [sys.executable, "-m", "earwise", *shlex.split(command_of(FEATURES[name]))]
    start = time.perf_counter()
    with open("sound.pcm", "rb") as sound, tempfile.TemporaryFile() as messages:
        errors = subprocess.PIPE if name == "serve" else messages
        process = subprocess.Popen(command, stdin=sound, stdout=subprocess.DEVNULL, stderr=errors)
        if process.stderr:
            process.stderr.readline()
            send_sound()
            process.terminate()  # a background job ignores Ctrl-C's signal
        _, status, usage = os.wait4(process.pid, 0)
        messages.seek(0)
        assert status == (signal.SIGTERM if process.stderr else 0), messages.read().decode()
    return time.perf_counter() - start, usage.ru_maxrss / 1e3


def time_python(name: str) -> tuple[float, float, float]:
    """Also gives the share of its processor time that is decoding and ONNX Runtime."""
    import onnxruntime
    import soundfile

    spent = []

    def count(owner: type, method: str) -> None:
        call = getattr(owner, method)

        def counted(*arguments: object, **options: object) -> object:
            start = time.thread_time()
            result = call(*arguments, **options)
            spent.append(time.thread_time() - start)
            return result

        setattr(owner, method, counted)

    count(onnxruntime.InferenceSession, "run")
    count(soundfile.SoundFile, "read")
    count(soundfile.SoundFile, "__init__")
    work = FEATURES[name].python()
    if name == "features":
        from earwise.networks.kaldi import MelPower

        count(MelPower, "forward")
    start, processor_start = time.perf_counter(), time.process_time()
    work()
    seconds, processor = time.perf_counter() - start, time.process_time() - processor_start
    return seconds, peak_megabytes(os.getpid()), sum(spent) / processor


def time_peer(load: Callable[[], Callable[[Path], object]], paths: list[Path]) -> float:
    """On one core, and the better of two passes."""
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    work, passes = load(), []
    for _ in range(2):
        start = time.perf_counter()
        sum(1 for _ in map(work, paths))
        passes.append(time.perf_counter() - start)
    return min(passes)


@functools.cache
def peer_cell(load: Callable[[], Any] | None, inputs: Inputs, audio: str) -> str:
    if load is None:
        return ""
    try:
        seconds = in_new_process(time_peer, load, inputs.recordings(audio))
    except ModuleNotFoundError as error:
        return f"{error.name} is not installed"
    return f"{load.__name__.replace('_', ' ')}: {inputs.seconds(audio) / seconds:,.0f}x"


def timed(inputs: Inputs, timer: Callable[[str], Any], name: str) -> Any:
    """From a cold feature cache, with no earlier output."""
    with contextlib.chdir(inputs.top):
        result = in_new_process(timer, name)
    shutil.rmtree(os.environ["EARWISE_CACHE"], ignore_errors=True)
    for out in inputs.top.glob("out*"):
        shutil.rmtree(out) if out.is_dir() else out.unlink()
    return result


def row(name: str, small: Inputs, large: Inputs) -> list[str]:
    feature, cells = FEATURES[name], [name]
    for timer in (time_command, time_python):
        seconds, megabytes, *_ = timed(small, timer, name)
        cells.append(f"{seconds:.2f} s, {megabytes:.0f} MB")
        seconds, megabytes, *share = timed(large, timer, name)
        pace = f"{large.seconds(feature.audio) / seconds:,.0f}x" if feature.audio else ""
        cells.append(f"{pace or f'{seconds:.2f} s'}, {megabytes:.0f} MB")
    cells.append("" if name in ("train", "report") else f"{share[0]:.0%}")
    return [*cells, peer_cell(feature.peer, small, feature.audio)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="+")
    parser.add_argument("--minutes", type=float, default=150)
    parser.add_argument("--only", action="append", choices=FEATURES)
    parser.add_argument("--keep", type=Path, help="A folder that keeps the inputs between runs.")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["EARWISE_CACHE"] = str(Path(scratch, "cache"))
        top = (arguments.keep or Path(scratch)).resolve()
        sizes = {"small": SMALL_SECONDS, "models": 5 * SMALL_SECONDS}
        sizes["large"] = 60 * arguments.minutes
        small, models, large = (Inputs(top / name) for name in sizes)
        if not large.top.exists():
            for name, seconds in sizes.items():
                in_new_process(speed_inputs.make, arguments.data, seconds, Inputs(top / name))
            in_new_process(speed_inputs.make_models, models)
        print("|", " | ".join(COLUMNS), "|\n" + "|---" * len(COLUMNS) + "|")
        for name in arguments.only or FEATURES:
            print("|", " | ".join(row(name, small, large)), "|", flush=True)


if __name__ == "__main__":
    main()
