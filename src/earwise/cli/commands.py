"""Scoring, predicting and describing. Each imports its work late, so that all start quickly."""

import logging
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import earwise
from earwise.cli.options import Force, Json, ModelPath, Tier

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
