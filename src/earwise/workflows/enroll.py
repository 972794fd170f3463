"""A model that knows a few people, from a few recordings of each and no training."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from earwise.corpora.clips import identity
from earwise.corpora.corpus import Utterance
from earwise.corpora.faults import some_of
from earwise.corpora.people import read_people
from earwise.corpora.sources import Recording
from earwise.errors import EarwiseError
from earwise.files import PathLike, refuse_existing
from earwise.parallel import map_files
from earwise.runtime.built_in import VOICES
from earwise.timeline.segment import UNKNOWN
from earwise.units import Floats
from earwise.workflows.model import Model
from earwise.workflows.people_file import people_in, write_people
from earwise.workflows.voiceprints import Takes, take_of, voiceprint

log = logging.getLogger(__name__)

_SAME_RECORDING = 0.999


def enroll(
    data: PathLike | None,
    out: PathLike,
    *,
    add: bool = False,
    remove: Sequence[str] = (),
    force: bool = False,
) -> Model:
    """Write the model `out`. With `add` or `remove`, change the people that it already holds."""
    out, remove = Path(out), [remove] if isinstance(remove, str) else remove
    if data is None and (add or not remove):
        raise EarwiseError("Give a folder with a folder of recordings for each person.")
    if out.suffix.lower() != ".onnx":
        raise EarwiseError(f"{out}: not a model's name. End it with .onnx.")
    if not (add or remove):
        if out.is_file() and not force:
            raise EarwiseError(f"{out} already exists. Give --add to keep its people, or --force.")
        refuse_existing(out, force)
    encoder = Model(out if add or remove else VOICES)
    if not (enrolment := encoder.metadata.enrolment):
        raise EarwiseError(f"{out}: was trained, not enrolled, so its people cannot be changed.")
    people = people_in(encoder)
    names = {identity(name): name for name in people}
    for name in remove:
        if identity(name) not in names:
            raise EarwiseError(f"{out}: has no '{name}'. Its people are {some_of(list(people))}.")
        del people[names.pop(identity(name))]
    for name, takes in (_takes_by_person(encoder, data) if data else {}).items():
        name = names.get(identity(name), name)
        people[name] = _joined(
            name, people.get(name, []), takes, enrolment.calibration.clip_threshold
        )
    _warn_of_twins(people, enrolment.calibration.twin_threshold)
    write_people(out, encoder, enrolment.calibration, dict(sorted(people.items())))
    return Model(out)


def _takes_by_person(encoder: Model, data: PathLike) -> dict[str, dict[str, Floats]]:
    corpus = read_people(data)
    clips = [clip for clip in corpus.labelled("train", "valid") if clip.speaker != UNKNOWN]
    if corpus.features or not clips:
        raise EarwiseError(
            f"{corpus.root}: has no recordings of named people outside a test part. Give a folder "
            "with a folder of audio files for each person."
        )
    for note in (*corpus.notes, *(f"Left out {fault}" for fault in corpus.faults)):
        log.warning("%s", note)

    def take(clip: Utterance) -> Floats:
        assert isinstance(clip.source, Recording)
        return take_of(encoder, clip.source, clip.name)

    takes: dict[str, dict[str, Floats]] = defaultdict(dict)
    for clip, result in map_files(take, clips):
        if isinstance(result, EarwiseError):
            log.warning("Left out %s", result)
        else:
            takes[str(clip.speaker)][clip.name] = result
    if missing := sorted({str(clip.speaker) for clip in clips} - set(takes)):
        raise EarwiseError(
            f"{corpus.root}: people with no usable recording: {some_of(missing)}. Record them "
            "again, or take their folders away. Nothing was written."
        )
    return takes


def _joined(person: str, earlier: Takes, added: dict[str, Floats], threshold: float) -> Takes:
    """Without repeats, and without a recording that is unlike several that agree."""
    takes, names = list(earlier), [""] * len(earlier)
    prints = [voiceprint([take]) for take in takes]
    for name, take in added.items():
        own = voiceprint([take])
        if not prints or (np.stack(prints) @ own).max() < _SAME_RECORDING:
            takes, names, prints = [*takes, take], [*names, name], [*prints, own]
    while len(takes) > max(1, len(earlier)):
        fits = _fits(takes)
        worst = len(earlier) + int(fits[len(earlier) :].argmin())
        if fits[worst] >= threshold:
            break
        others = takes[:worst] + takes[worst + 1 :]
        if len(others) < 2 or _fits(others).mean() < threshold:
            log.warning(
                f"{names[worst]}: seems to be someone other than in the rest of {person}'s "
                "recordings. It was kept, as too few agree to tell which is wrong."
            )
            break
        log.warning(f"Left out {names.pop(worst)}: it seems to be someone other than {person}.")
        takes = others
    return takes


def _fits(takes: Takes) -> Floats:
    """Each recording's cosine with the others together. Each counts the same, however long."""
    prints = np.stack([voiceprint([take]) for take in takes])
    others = prints.sum(axis=0) - prints
    return np.asarray((prints * others).sum(axis=1) / np.linalg.norm(others, axis=1))


def _warn_of_twins(people: dict[str, Takes], threshold: float) -> None:
    names, prints = list(people), np.array([voiceprint(takes) for takes in people.values()])
    for number, own in enumerate(prints[1:], 1):
        if (scores := prints[:number] @ own).max() > threshold:
            log.warning(f"{names[scores.argmax()]} and {names[number]} sound like one person.")
