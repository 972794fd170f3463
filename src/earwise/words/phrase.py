"""A typed phrase: its name, and the ways to say it."""

import math
import re
from itertools import product
from typing import NamedTuple

from earwise.errors import EarwiseError
from earwise.timeline.segment import NOT_WORDS, SILENCE
from earwise.words.dictionaries import Phones
from earwise.words.pronounce import Pronouncer, words_of

_MOST_WAYS, _MOST_PHONES, _MOST_LETTERS = 6, 60, 400
_TYPED_PHONES = re.compile(r"/([^/]*)/")
_EXAMPLE = '--phrase "hey nabu=hey /N AA B UW/"'


class Phrase(NamedTuple):
    name: str
    ways: list[Phones]
    """With a silence between words."""


def phrase_of(text: str, inventory: list[str]) -> Phrase:
    """`text` is words, or `NAME=words`. Phones stand between slashes, or alone after the `=`."""
    name, equals, said = (" ".join(part.split()) for part in text.partition("="))
    if len(text) > _MOST_LETTERS:
        raise _too_long(text[:40])
    if equals and said.isupper() and set(_plain(said.split())) <= set(inventory):
        said = f"/{said}/"
    words: list[list[Phones]] = []
    for place, piece in enumerate(_TYPED_PHONES.split(said if equals else name)):
        if place % 2:
            words.append([_typed(piece, text, inventory)])
        else:
            words += [_ways(word, text) for word in words_of(piece)]
    if not words or not name or name in NOT_WORDS:
        raise EarwiseError(f"The phrase {text!r} needs a name and words. Write as in {_EXAMPLE}.")
    if sum(len(ways[0]) for ways in words) > _MOST_PHONES:
        raise _too_long(name)
    while math.prod(map(len, words)) > _MOST_WAYS:  # the rarer ways go first
        max(words, key=len).pop()
    ways = (sum(((SILENCE, *word) for word in way), ())[1:] for way in product(*words))
    return Phrase(name, list(ways))


def _plain(phones: Phones | list[str]) -> Phones:
    return tuple(phone.upper().rstrip("012") for phone in phones)


def _ways(word: str, text: str) -> list[Phones]:
    if ways := Pronouncer({}).ways(word):
        return list(dict.fromkeys(map(_plain, ways)))
    raise EarwiseError(
        f"The phrase {text!r} has a word that is not English ({word}). Type its phones, as in "
        f"{_EXAMPLE}, or train a wake word from recordings."
    )


def _typed(piece: str, text: str, inventory: list[str]) -> Phones:
    phones, known = _plain(piece.split()), [name for name in inventory if name != SILENCE]
    if strange := [phone for phone in phones or ["nothing"] if phone not in known]:
        raise EarwiseError(
            f"The phrase {text!r} has {strange[0]} between slashes. Use these phones, with spaces "
            f"between: {' '.join(known)}."
        )
    return phones


def _too_long(name: str) -> EarwiseError:
    return EarwiseError(
        f"The phrase {name!r} is too long: the limit is {_MOST_PHONES} phones. Give a few words."
    )
