"""Where the time of one `earwise train` goes, and its share of this machine's matrix rate.

    python benchmarks/training_shares.py TASK DATA --out RUN [OPTIONS OF TRAIN]...

It prints one line of JSON last. It times on the CPU's clock, so it suits no GPU.
"""

import atexit
import json
import resource
import sys
import time
from collections import Counter
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

STARTED = time.monotonic()
SECONDS: Counter[str] = Counter()
within: list[str] = []


def time_calls(owner: object, name: str, part: str) -> None:
    """A call within another is taken out of that one's time."""
    call: Callable[..., Any] = getattr(owner, name)

    def timed(*arguments: Any, **options: Any) -> Any:
        if part != "the loop" and (not within or within[-1] == "validation"):
            return call(*arguments, **options)
        within.append(part)
        start = time.monotonic()
        try:
            return call(*arguments, **options)
        finally:
            seconds = time.monotonic() - start
            SECONDS[within.pop()] += seconds
            SECONDS[within[-1] if within else "outside"] -= seconds

    setattr(owner, name, timed)


def main() -> None:
    import torch
    from torch.utils.flop_counter import FlopCounterMode

    from earwise.cli.main import main as earwise
    from earwise.networks.keyword_conv import KeywordConv, KeywordHead
    from earwise.training import hardware, loading, loop, train
    from earwise.training.keywords.chain_task import ChainTask
    from earwise.training.keywords.deep_kws_task import DeepKwsTask
    from earwise.training.learner import Learner
    from earwise.training.phones import PhoneTask
    from earwise.training.speakers import SpeakerTask

    timed, fitted = SimpleNamespace(fit=train.fit), {}

    def noted_fit(network: torch.nn.Module, task: Any, recipe: Any, *rest: Any, **more: Any) -> Any:
        task.batch(0, 0)  # loads the keyword background, which is part of starting up
        fitted.update(task=task, recipe=recipe, start=time.monotonic())
        outcome = timed.fit(network, task, recipe, *rest, **more)
        fitted.update(steps=outcome.state.step, end=time.monotonic())
        return outcome

    def noted_reading(*arguments: Any, read: Any = loading.cached_features) -> Any:
        start, features = time.monotonic(), read(*arguments)
        fitted["reading"] = time.monotonic() - start
        return features

    def from_the_start(*arguments: Any, run: Any = train.train, **options: Any) -> Any:
        return run(*arguments, **options | {"started": STARTED})

    train.train, train.fit, loading.cached_features = from_the_start, noted_fit, noted_reading
    time_calls(timed, "fit", "the loop")
    time_calls(Learner, "step", "optimiser")
    time_calls(Learner, "gradients", "forward and backward")
    time_calls(KeywordConv, "encoded", "forward and backward")
    time_calls(KeywordHead, "forward", "forward and backward")
    time_calls(loop._Loop, "_validate", "validation")
    time_calls(loop._Loop, "save", "checkpoints")
    for kind in (PhoneTask, SpeakerTask, ChainTask, DeepKwsTask):
        time_calls(kind, "batch", "batches")

    @atexit.register
    def show() -> None:
        finish, training = time.monotonic() - fitted["end"], -SECONDS.pop("outside")
        shares = {part: seconds / training for part, seconds in SECONDS.most_common()}
        figures = {
            "minutes": (time.monotonic() - STARTED) / 60,
            "start_up_seconds": fitted["start"] - STARTED,
            "reading_seconds": fitted["reading"],
            "finishing_seconds": finish,
            "peak_gb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9,
            "steps": fitted["steps"],
        }
        task, recipe = fitted["task"], fitted["recipe"]
        depthwise = {torch.ops.aten.convolution_backward: convolution_backward_flops}
        with FlopCounterMode(display=False, custom_mapping=depthwise) as counter:
            Learner(task.network, recipe).step(task, 0, 0, 0)
        rate = counter.get_total_flops() * fitted["steps"] / training
        square = torch.ones(2048, 2048, dtype=getattr(torch, recipe.training.precision))
        most = 2 * 2048**3 / hardware.best_seconds(lambda: square @ square, square.device, 10)
        figures |= shares | {"gflops": rate / 1e9, "machine_gflops": most / 1e9}
        print(json.dumps({name: round(value, 3) for name, value in figures.items()}))

    earwise(["train", *sys.argv[1:]])


def convolution_backward_flops(output: Any, _: Any, kernel: Any, *rest: Any, **options: Any) -> int:
    """PyTorch's own count leaves out the groups."""
    return 4 * output.numel() * kernel[1:].numel()


if __name__ == "__main__":
    main()
