"""Which utterances are trained on, and which are held out."""

import hashlib
import random
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from earwise.corpora.clips import class_of
from earwise.corpora.corpus import Corpus, Utterance
from earwise.errors import EarwiseError
from earwise.timeline.segment import NOT_WORDS

DEFAULT_VALID_SHARE = 0.1
# With few speakers, holding one out would cost more data than this.
_TOLERATED_SHARE = 0.4
_LEAST_TAKES_TO_SPLIT = 50


@dataclass(frozen=True)
class Split:
    train: list[Utterance]
    valid: list[Utterance]
    method: str


def fingerprint(utterance: Utterance) -> str:
    """Recognises an utterance wherever its folder has moved, without revealing its name."""
    assert utterance.track
    stem = utterance.name.rsplit("/", 1)[-1].rsplit(".", 1)[0]
    mark = utterance.mark.encode(errors="replace") or utterance.track.ends.astype("<i4").tobytes()
    content = stem.encode(errors="replace") + mark
    return hashlib.blake2b(content, digest_size=6).hexdigest()


def saved_validation(corpus: Corpus, fingerprints: Sequence[str]) -> list[Utterance]:
    """A run's validation utterances. Empty unless the corpus holds at least half of them."""
    wanted = set(fingerprints)
    found = [u for u in corpus.labelled() if fingerprint(u) in wanted] if wanted else []
    return found if len(found) >= len(wanted) / 2 else []


def split_corpus(corpus: Corpus, valid_share: float | None = None) -> Split:
    """The data's own split unless a share is given. The seed of a run never changes it."""
    train, valid = corpus.labelled("train"), corpus.labelled("valid")
    if not train:
        raise EarwiseError(
            f"{corpus.root}: has nothing to train on, as its labelled data is all in a test or "
            "validation part. Give the training folder, or rename this one."
        )
    if valid and valid_share is None:
        return Split(train, valid, "the course's split" if corpus.course else "the given split")
    utterances = train + valid
    share = DEFAULT_VALID_SHARE if valid_share is None else valid_share
    groupings: dict[str, Callable[[Utterance], object]] = {
        "by speaker": lambda u: u.speaker,
        "by recording": fingerprint,  # copies of a recording stay together
    }
    for method, group_of in groupings.items():
        if held := _held_out_groups(utterances, group_of, share):
            train = [u for u in utterances if group_of(u) not in held]
            return Split(train, [u for u in utterances if group_of(u) in held], method)
    return Split(utterances, [], "nothing held out")


def split_words(corpus: Corpus, valid_share: float | None = None) -> Split:
    """By speaker, where that leaves every class something. A few takes are all trained on."""
    if valid_share is None and corpus.labelled("valid"):
        return split_corpus(corpus)
    clips = corpus.labelled("train", "valid")
    spoken = [clip for clip in clips if class_of(clip, corpus) not in NOT_WORDS]
    if valid_share is None and len(spoken) < _LEAST_TAKES_TO_SPLIT:
        return Split(clips, [], "too few to hold any out")
    if all(clip.speaker for clip in spoken):
        split = split_corpus(corpus, valid_share)
        if len({class_of(clip, corpus) for clip in split.train}) == len(corpus.classes):
            return split
    return _split_classes(corpus, valid_share)


def split_people(corpus: Corpus, valid_share: float | None = None) -> Split:
    train, valid = corpus.labelled("train"), corpus.labelled("valid")
    learned = {clip.speaker for clip in train}
    if not train or (valid_share is None and valid and all(u.speaker in learned for u in valid)):
        return split_corpus(corpus)
    return _split_classes(corpus, valid_share)


def _split_classes(corpus: Corpus, valid_share: float | None) -> Split:
    """Holds out whole recordings, of each class in turn, and never all of a class's."""
    clips = corpus.labelled("train") + corpus.labelled("valid")
    recordings: dict[str | None, dict[Path, None]] = defaultdict(dict)
    for clip in clips:
        recordings[class_of(clip, corpus)][clip.source.path] = None
    held, owed, chance = set(), 0.5, random.Random(0)
    for name, paths in recordings.items():
        owed += (DEFAULT_VALID_SHARE if valid_share is None else valid_share) * len(paths)
        count = min(int(owed), len(paths) - 1)
        held |= {(name, path) for path in chance.sample(list(paths), count)}
        owed = min(1, owed - count)
    train = [clip for clip in clips if (class_of(clip, corpus), clip.source.path) not in held]
    valid = [clip for clip in clips if (class_of(clip, corpus), clip.source.path) in held]
    return Split(train, valid, "by recording" if held else "nothing held out")


def _held_out_groups(
    utterances: list[Utterance], group_of: Callable[[Utterance], object], share: float
) -> set[object]:
    frames: dict[object, int] = defaultdict(int)
    for utterance in utterances:
        assert utterance.track
        frames[group_of(utterance)] += utterance.track.frames
    total = sum(frames.values())
    groups = sorted((group for group in frames if group is not None), key=str)
    random.Random(0).shuffle(groups)
    held: set[object] = set()
    held_frames = 0
    for group in groups:
        if held_frames >= share * total:
            break
        if held_frames + frames[group] <= max(_TOLERATED_SHARE, share) * total:
            held.add(group)
            held_frames += frames[group]
    return held
