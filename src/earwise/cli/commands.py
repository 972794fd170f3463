"""The commands that need no PyTorch. Each imports its work late, so that all start quickly."""

import logging
import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Exit, Option

import earwise
from earwise.cli.options import Force, Json, ModelPath, Tier
from earwise.errors import EarwiseError

log = logging.getLogger(__name__)


def evaluate(
    model: ModelPath,
    data: Annotated[Path, Argument(help="A folder of labelled data.")],
    tier: Tier = None,
    json: Json = False,
) -> None:
    """Score a model: frame accuracy, phone error rate, boundary error and confusions."""
    from earwise.cli.summaries import show

    show(earwise.evaluate(model, data, tier=tier), json)


def predict(
    model: ModelPath,
    data: Annotated[Path, Argument(help="A course's data set, or a folder of clips.")],
    out: Annotated[Path, Option(metavar="FILE.csv", help="The file to write.")],
    labels: Annotated[
        Literal["names", "integers"] | None, Option(help="How a submission gives its classes.")
    ] = None,
    force: Force = False,
) -> None:
    """Write a course's submission, or a row for each clip."""
    log.info("Wrote %s", earwise.predict(model, data, out, labels=labels, force=force))


def label(
    audio: Annotated[list[Path], Argument(help="Recordings, or folders of them.")],
    models: Annotated[list[Path], Option("--model", help="A .onnx file or a run's folder.")],
    format: Annotated[
        str | None, Option(metavar="table|json|textgrid", help="By default, as --out ends.")
    ] = None,
    out: Annotated[Path | None, Option(help="A file, or a folder for several recordings.")] = None,
    channel: Annotated[int | None, Option(help="Counted from 1. By default all are mixed.")] = None,
    force: Force = False,
) -> None:
    """Give the phone timeline of each recording."""
    from earwise.workflows.label import find_recordings, label_all, plan_outputs

    if len(models) > 1:
        raise EarwiseError("Each of these models would fill the phones tier. Give one --model.")
    recordings = find_recordings(audio)
    format, targets = plan_outputs(audio, recordings, out, format and format.lower(), force)
    failures = printed = 0
    for number, result in enumerate(label_all(models[0], list(recordings), channel)):
        if isinstance(result, EarwiseError):
            log.error("Error: %s", result)
            failures += 1
        elif targets:
            result.save(targets[number], format, force=force)
        else:
            text = result.render(format)
            repeats_header = printed and format == "table"
            sys.stdout.write(text.partition("\n")[2] if repeats_header else text)
            printed += 1
    if failures:
        raise Exit(1)


def inspect(
    path: Annotated[Path, Argument(metavar="DATA|MODEL", help="A data folder, model or run.")],
    tier: Tier = None,
    json: Json = False,
) -> None:
    """Describe a model, or a data folder and every problem in it."""
    from earwise.cli.summaries import show

    show(earwise.inspect(path, tier=tier), json)


def report(
    runs: Annotated[list[Path], Argument(help="Folders that `train` wrote.")],
    out: Annotated[Path, Option(metavar="FILE.html", help="The page to write.")],
    force: Force = False,
) -> None:
    """Compare runs on one offline page."""
    log.info("Wrote %s", earwise.report(runs, out, force=force))
