"""One offline HTML page that explains a run, or compares several."""

import base64
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import msgspec
import numpy as np

from earwise.errors import EarwiseError
from earwise.evaluation import charts
from earwise.evaluation.diagnosis import Diagnosis, diagnose
from earwise.evaluation.findings import (
    AnyFindings,
    Findings,
    KeywordFindings,
    SpeakerFindings,
    findings_in,
)
from earwise.evaluation.history import Measurement, read_history
from earwise.files import PathLike, read_text, refuse_existing, write_text
from earwise.runtime import run_files

_MOST_CLASSES_IN_MATRIX = 64


class _ClassScore(NamedTuple):
    number: int
    label: str
    frames: int
    recall: float
    precision: float
    f1: float


@dataclass(frozen=True)
class _Run:
    name: str
    history: list[Measurement]
    settings: dict[str, Any]
    findings: AnyFindings
    diagnosis: Diagnosis
    classes: list[_ClassScore]

    @property
    def matrix_classes(self) -> list[_ClassScore]:
        commonest = sorted(self.classes, key=lambda each: -each.frames)[:_MOST_CLASSES_IN_MATRIX]
        return sorted(commonest)


def report(runs: Sequence[PathLike], out: PathLike, *, force: bool = False) -> Path:
    out = Path(out)
    refuse_existing(out, force)
    folders = [Path(run) for run in runs]
    names = [folder.resolve().name for folder in folders]
    names = names if len(set(names)) == len(names) else list(map(str, folders))
    write_text(out, render(dict(zip(names, folders, strict=True))))
    return out


def render(folders: dict[str, Path]) -> str:
    loaded = [_read_run(folder, name) for name, folder in folders.items()]
    of_speakers = [r.findings for r in loaded if isinstance(r.findings, SpeakerFindings)]
    of_keywords = [r.findings for r in loaded if isinstance(r.findings, KeywordFindings)]
    if len({type(run.findings) for run in loaded}) > 1:
        raise EarwiseError("Runs for different tasks cannot be compared. Give one kind.")
    trade_offs = [each.scores.trade_off for each in of_keywords]
    keys = dict.fromkeys(key for run in loaded for key in run.settings)
    settings = {key: [run.settings.get(key, "") for run in loaded] for key in keys}
    if len(loaded) > 1:
        settings = {key: row for key, row in settings.items() if row.count(row[0]) < len(row)}
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("earwise.evaluation", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["base64"] = lambda content: base64.b64encode(content).decode()
    return templates.get_template("report.html.jinja").render(
        runs=loaded,
        settings=settings,
        curves=charts.curves([run.history for run in loaded]).encode(),
        det=of_speakers and charts.det_curves([f.scores.det_curve for f in of_speakers]).encode(),
        task="speakers" if of_speakers else "keywords" if of_keywords else "phones",
        trade_off=any(trade_offs) and charts.trade_offs(trade_offs).encode(),
        file_name=lambda file: "/".join(Path(file).parts[-2:]),
        colour=charts.colour,
    )


def _read_run(folder: Path, name: str) -> _Run:
    findings_path, recipe_path = folder / run_files.FINDINGS, folder / run_files.RECIPE
    if not findings_path.is_file():
        raise EarwiseError(f"{folder}: not a finished run. Give a folder that `train` wrote.")
    try:
        recipe = tomllib.loads(read_text(recipe_path))
        findings = findings_in(findings_path.read_bytes())
    except (tomllib.TOMLDecodeError, msgspec.DecodeError) as error:
        raise EarwiseError(f"{folder}: damaged ({error}). Restore the run's files.") from error
    settings = {"recipe": recipe["name"]} | {
        f"{table}.{key}": value
        for table, values in recipe.items()
        if isinstance(values, dict)
        for key, value in values.items()
        if value != "auto"
    }
    history = read_history(folder / run_files.METRICS)
    classes: list[_ClassScore] = []
    if isinstance(findings, SpeakerFindings):
        commonest = 1 / findings.people
    elif isinstance(findings, KeywordFindings):
        commonest = 1 / findings.words
    else:
        classes = _class_scores(findings)
        commonest = max((c.frames for c in classes), default=0) / max(1, findings.scores.frames)
    return _Run(name, history, settings, findings, diagnose(history, recipe, commonest), classes)


def _class_scores(findings: Findings) -> list[_ClassScore]:
    confusions = np.array(findings.confusions)
    counts = np.stack([confusions.diagonal(), confusions.sum(axis=1), confusions.sum(axis=0)], 1)
    return [
        _ClassScore(
            number, label, true, right / true, right / max(1, said), 2 * right / (true + said)
        )
        for number, (label, (right, true, said)) in enumerate(
            zip(findings.labels, counts.tolist(), strict=True)
        )
        if true
    ]
