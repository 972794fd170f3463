"""Pronunciations in one model's own labels."""

from collections.abc import Sequence
from pathlib import Path

from earwise.errors import EarwiseError
from earwise.timeline.arpabet import arpabet
from earwise.words.dictionaries import read_dictionary
from earwise.words.pronounce import Pronouncer


class Lexicon:
    def __init__(self, labels: Sequence[str], silence: str, dictionary: Path | None) -> None:
        self._numbers = {label: number for number, label in enumerate(labels)}
        self._is_english = all(arpabet(label) for label in labels if label != silence)
        if self._is_english:
            self._numbers = {arpabet(label) or label: n for label, n in self._numbers.items()}
        elif dictionary is None:
            raise EarwiseError(
                "The model's labels are not ARPAbet, so CMUdict cannot spell words in them. "
                "Give --dictionary FILE, with a word and its phones on each line."
            )
        own = read_dictionary(dictionary, self._has) if dictionary else {}
        self._pronouncer = Pronouncer(own, knows_english=self._is_english)
        self._known: dict[str, list[tuple[int, ...]]] = {}

    def ways(self, word: str) -> list[tuple[int, ...]]:
        """As numbers of labels. Empty where the word cannot be said with the model's phones."""
        if word not in self._known:
            sayable = (way for way in self._pronouncer.ways(word) if all(map(self._has, way)))
            numbered = (tuple(self._numbers[self._name(p)] for p in way) for way in sayable)
            self._known[word] = list(dict.fromkeys(numbered))
        return self._known[word]

    def _has(self, phone: str) -> bool:
        return self._name(phone) in self._numbers

    def _name(self, phone: str) -> str:
        if not self._is_english:
            return phone
        if phone.upper() == "AH0" and "AX" in self._numbers:
            return "AX"
        return arpabet(phone) or phone
