"""`earwise train`."""

import gc
import time
import tomllib
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import earwise
from earwise.cli.console import progress_display
from earwise.cli.options import Force, Negatives, Tier
from earwise.errors import EarwiseError
from earwise.training.catalogue import descriptions


def recipe_list() -> str:
    # "\b" keeps the parser from wrapping the lines.
    lines = (f"  {name:<28}{text}" for name, text in descriptions().items())
    return "\b\nRecipes:\n" + "\n".join(lines)


def train(
    task: Annotated[str, Argument(help="What to learn: phones, speakers or keywords.")],
    data: Annotated[list[Path], Argument(help="Folders of labelled data.")],
    out: Annotated[Path, Option(metavar="RUN", help="The folder to write.")],
    recipe: Annotated[str | None, Option(metavar="NAME|FILE.toml", help="See below.")] = None,
    settings: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a recipe's setting.")
    ] = None,
    minutes: Annotated[float | None, Option(help="Wall time of the whole command.")] = None,
    epochs: Annotated[float | None, Option(help="Passes over the data.")] = None,
    steps: Annotated[int | None, Option(help="Batches to learn from.")] = None,
    valid: Annotated[Path | None, Option(metavar="DATA", help="Validate on this folder.")] = None,
    seed: Annotated[int | None, Option(help="Seeds weights and batches, not the split.")] = None,
    init: Annotated[
        str | None, Option(metavar="MODEL|none", help="Start from this model's weights.")
    ] = None,
    resume: Annotated[bool, Option("--resume", help="Carry on the run in --out.")] = False,
    device: Annotated[str, Option(metavar="auto|cpu|cuda|mps", help="Where to train.")] = "auto",
    tier: Tier = None,
    noise: Annotated[Path | None, Option(metavar="AUDIO", help="Noises to train in.")] = None,
    rooms: Annotated[Path | None, Option(metavar="AUDIO", help="Rooms' impulse responses.")] = None,
    negatives: Negatives = None,
    force: Force = False,
) -> None:
    """Train a model. RUN gets model.onnx, report.html and all that --resume needs."""
    started = time.monotonic()
    gc.set_threshold(100_000)  # loading makes millions of lasting objects, scanned again and again
    changes = dict(map(_setting, settings or []))
    with progress_display() as on_progress:
        run = earwise.train(
            task,
            data,
            out,
            recipe=recipe,
            settings=changes,
            minutes=minutes,
            epochs=epochs,
            steps=steps,
            valid=valid,
            seed=seed,
            init=init,
            resume=resume,
            force=force,
            device=device,
            tier=tier,
            noise=noise,
            rooms=rooms,
            negatives=negatives,
            on_progress=on_progress,
            started=started,
        )
    from earwise.cli.summaries import headline

    if run.wrote_files:
        print(f"{headline(run.scores)}\nModel: {run.model}\nReport: {run.report}")


def _setting(text: str) -> tuple[str, object]:
    """Values are TOML, but words need no quotes and lists no brackets."""
    key, equals, value = text.partition("=")
    if not equals:
        raise EarwiseError(f"--set {text}: has no value. Write KEY=VALUE, as in --set rate=0.001.")
    items = [_value(item.strip()) for item in value.strip("[] ").split(",") if item.strip()]
    is_list = "," in value or "[" in value or not items
    return key.strip(), items if is_list else items[0]


def _value(text: str) -> object:
    try:
        return tomllib.loads(f"value = {text.lower()}")["value"]
    except tomllib.TOMLDecodeError:
        return text.lower()
