"""Word and phone tiers from a recording and its transcript."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from pathlib import Path

from numpy.typing import ArrayLike

from earwise.audio.array import AudioArray, open_audio, require_sound
from earwise.audio.decode import AudioFile
from earwise.corpora.faults import some_of
from earwise.corpora.transcripts import Transcripts
from earwise.errors import EarwiseError
from earwise.files import PathLike
from earwise.parallel import map_models
from earwise.runtime.aligner import Piece, aligned
from earwise.runtime.scorers import scores_of
from earwise.runtime.stream import segments_of
from earwise.timeline.segment import UNKNOWN, Segment
from earwise.timeline.timeline import Timeline
from earwise.units import SAMPLE_RATE, Seconds
from earwise.words.lexicon import Lexicon
from earwise.words.pronounce import words_of
from earwise.workflows.mismatch import refuse_mismatch, warn_of_doubts
from earwise.workflows.model import Model, load

_MOST_LETTERS = 200


def align(
    model: PathLike | Model,
    audio: PathLike | ArrayLike,
    text: str | None = None,
    *,
    rate: int = SAMPLE_RATE,
    channel: int | None = None,
    dictionary: PathLike | None = None,
) -> Timeline:
    """Align a file or an array. Without `text`, a file's transcript is found beside it."""
    return Aligner(model, dictionary).align(audio, text, rate, channel)


class Aligner:
    def __init__(
        self, model: PathLike | Model, dictionary: PathLike | None, *, warns: bool = True
    ) -> None:
        self._model, self._warns = load(model), warns
        self._model.require_task("phones")
        self._model.require_audio()
        silence = self._model.metadata.silence
        if silence is None:
            raise EarwiseError(
                f"{self._model.path}: its classes have no names, so it cannot spell words. "
                "Give a model that was trained on recordings."
            )
        self._silence = self._model.labels.index(silence)
        self._lexicon = Lexicon(
            self._model.labels, silence, Path(dictionary) if dictionary else None
        )
        self._transcripts = Transcripts()

    def align_all(
        self, recordings: Sequence[Path], text: str | None, channel: int | None
    ) -> Iterator[Timeline | EarwiseError]:
        """In order, on every core. A file that fails gives its error and stops nothing."""
        work = partial(self.align, text=text, rate=SAMPLE_RATE, channel=channel)
        return (result for _, result in map_models(work, recordings, recordings))

    def align(
        self, audio: PathLike | ArrayLike, text: str | None, rate: int, channel: int | None
    ) -> Timeline:
        return self.align_sound(open_audio(audio, rate, channel), text)

    def align_sound(self, sound: AudioFile | AudioArray, text: str | None) -> Timeline:
        name = str(sound.path or "The array")
        if text is None:
            if not isinstance(sound.path, Path):
                raise EarwiseError("An array has no transcript beside it. Give its text.")
            text = self._transcripts.of(sound.path)
        words = self._sayable_words(text, name)
        pieces = aligned(
            scores_of(self._model, sound),
            [self._lexicon.ways(word) for word in words],
            self._silence,
            self._model.metadata.decoding.least_frames,
        )
        placed = list(pieces)
        require_sound(sound)
        tiers = self._tiers(placed, words, sound.duration)
        refuse_mismatch(name, words, tiers["words"])
        if self._warns:
            found = {piece.word for piece in placed if piece.word is not None}
            warn_of_doubts(name, words, found, tiers["words"])
        return Timeline(str(sound.path), sound.duration, tiers)

    def _sayable_words(self, text: str, name: str) -> list[str]:
        words = words_of(text)
        if not words:
            raise EarwiseError(f"{name}: its transcript has no words. Write what is said.")
        if len(longest := max(words, key=len)) > _MOST_LETTERS:
            raise EarwiseError(
                f"{name}: its transcript has a word of over {_MOST_LETTERS} letters "
                f"({longest[:20]}...). Put spaces between the words."
            )
        if strange := [word for word in dict.fromkeys(words) if not self._lexicon.ways(word)]:
            raise EarwiseError(
                f"{name}: has words that cannot be spelled in the model's phones: "
                f"{some_of(strange)}. Add them to a --dictionary."
            )
        return words

    def _tiers(
        self, pieces: list[Piece], words: list[str], duration: Seconds
    ) -> dict[str, list[Segment]]:
        runs = [run for piece in pieces for run in piece.runs]
        # UNTRANSCRIBED is -1, and so names the last of these labels.
        segments = iter(segments_of(runs, [*self._model.labels, UNKNOWN], duration))
        tiers: dict[str, list[Segment]] = {"words": [], "phones": []}
        for word, group in groupby(pieces, lambda piece: piece.word):
            phones = [next(segments) for piece in group for _ in piece.runs]
            if word is None:  # a gap comes in several pieces where windows meet
                phones = [_joined(list(same)) for _, same in groupby(phones, lambda s: s.label)]
                tiers["words"] += [phone for phone in phones if phone.label == UNKNOWN]
            else:
                tiers["words"].append(replace(_joined(phones), label=words[word]))
            tiers["phones"] += phones
        return tiers


def _joined(segments: list[Segment]) -> Segment:
    score = sum(segment.score for segment in segments) / len(segments)
    return Segment(segments[0].start, segments[-1].end, segments[0].label, score)
