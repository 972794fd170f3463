"""A course's submission, or a row for each clip of a folder."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from earwise.audio.decode import is_audio
from earwise.corpora import voxceleb
from earwise.corpora.corpus import Corpus, Utterance
from earwise.corpora.courses import course_in
from earwise.corpora.inventory import match_classes
from earwise.corpora.sources import Recording
from earwise.errors import EarwiseError
from earwise.files import PathLike, files_below, refuse_existing, replacing
from earwise.runtime.phone_decoder import Run
from earwise.timeline.formats.table import as_text, delimited
from earwise.workflows.answers import Answers, answers, check_takes, voices, words
from earwise.workflows.model import Model, load

LabelStyle = Literal["names", "integers"]


def predict(
    model: PathLike | Model,
    data: PathLike,
    out: PathLike,
    *,
    labels: LabelStyle | None = None,
    force: bool = False,
) -> Path:
    """Write the CSV file `out`, whole or not at all. `labels` overrides a course's own style."""
    model, root, out = load(model), Path(data), Path(out)
    refuse_existing(out, force)
    course = course_in(root)
    pieces = _submission(model, course, labels) if course else _clip_rows(model, root)
    with replacing(out) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        file.writelines(pieces)
    return out


def _submission(model: Model, corpus: Corpus, style: LabelStyle | None) -> Iterator[str]:
    assert corpus.course
    check_takes(model, corpus)
    tests = [utterance for utterance in corpus.utterances if utterance.part == "test"]
    if not tests:
        raise EarwiseError(f"{corpus.root}: has no test part. Unpack the whole download.")
    model.require_task("speakers" if corpus.layout == voxceleb.LAYOUT else "phones")
    mismatch = EarwiseError(
        f"{model.path}: its labels are not the classes of {corpus.root}. Train on that set."
    )
    if model.metadata.task == "speakers":
        if corpus.classes and not set(model.labels) <= set(corpus.classes):
            raise mismatch
        yield delimited([corpus.course.header])
        for clip, voice in _every(voices(model, corpus, tests)):
            yield delimited([(clip.name, model.answer_to(voice)[0])])
        return
    places, names = match_classes(model.labels, corpus.classes)
    if len(names) > len(corpus.classes):
        raise mismatch
    as_names = style == "names" if style else corpus.course.submits_names
    if as_names is None:
        as_names = model.metadata.silence == corpus.silence
    cells = [as_text(names[place]) if as_names else place for place in places]
    yield delimited([corpus.course.header])
    row = 0
    for _, runs in _every(answers(model, corpus, tests)):
        yield "".join(
            f"{row + frame},{cells[run.label]}\n"
            for run in runs
            for frame in range(run.start, run.end)
        )
        row += runs[-1].end


def _clip_rows(model: Model, root: Path) -> Iterator[str]:
    clips = [
        Utterance(path.relative_to(root).as_posix(), Recording(path))
        for path in filter(is_audio, files_below(root))
    ]
    if not clips:
        raise EarwiseError(
            f"{root}: holds no recordings. Give a folder of clips or a course's set."
        )
    yield delimited([("file", "label", "score")])
    corpus = Corpus("clips", root, (), clips)
    if model.metadata.task == "speakers":
        rows = ((c, model.answer_to(voice)) for c, voice in _every(voices(model, corpus, clips)))
    elif spotting := model.metadata.spotting:
        rows = ((c, w.answer(model.labels, spotting)) for c, w in _every(words(model, clips)))
    else:
        rows = ((c, _phones(model, runs)) for c, runs in _every(answers(model, corpus, clips)))
    for clip, (label, score) in rows:
        yield delimited([(clip.name, label, f"{score:.4f}")])


def _phones(model: Model, runs: list[Run]) -> tuple[str, float]:
    spoken = [run for run in runs if model.labels[run.label] != model.metadata.silence] or runs
    score = sum(run.score for run in spoken) / len(spoken)
    return " ".join(model.labels[run.label] for run in spoken), score


def _every[Answer](results: Answers[Answer]) -> Iterator[tuple[Utterance, Answer]]:
    for utterance, answer in results:
        if isinstance(answer, EarwiseError):
            raise EarwiseError(f"{answer} Nothing was written, as its rows would be missing.")
        yield utterance, answer
