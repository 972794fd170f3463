"""Scoring, predicting and describing. Each imports its work late, so that all start quickly."""

import logging
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import earwise
from earwise.cli.options import Force, Json, ModelPath, Negatives, Phrases, Threshold, Tier
from earwise.corpora.faults import some_of
from earwise.errors import EarwiseError
from earwise.runtime.built_in import ENGLISH

log = logging.getLogger(__name__)


def evaluate(
    model: ModelPath,
    data: Annotated[Path, Argument(help="A folder of labelled data.")],
    negatives: Negatives = None,
    phrases: Phrases = None,
    threshold: Threshold = None,
    tier: Tier = None,
    json: Json = False,
) -> None:
    """Score a model on labelled data, and list what it confuses most."""
    from earwise.cli.summaries import show

    scored = earwise.load(model)
    if phrases and scored.path != ENGLISH:
        raise EarwiseError("Typed phrases use the built-in model. Give english as the model.")
    scored = earwise.phrases(*phrases) if phrases else scored
    scored = scored if threshold is None else scored.with_threshold(threshold)
    show(earwise.evaluate(scored, data, tier=tier, negatives=negatives), json)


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


def enroll(
    out: Annotated[Path, Option(metavar="MODEL.onnx", help="The model to write or change.")],
    data: Annotated[
        Path | None, Argument(metavar="FOLDER", help="With a folder of recordings for each person.")
    ] = None,
    add: Annotated[bool, Option("--add", help="Keep the people that --out holds.")] = False,
    remove: Annotated[
        list[str] | None, Option(metavar="NAME", help="Take this person out of --out.")
    ] = None,
    force: Force = False,
) -> None:
    """Make a model that knows these people, in seconds and with no training."""
    *people, _ = earwise.enroll(data, out, add=add, remove=remove or (), force=force).labels
    log.info("Wrote %s. People: %s.", out, some_of(people))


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
