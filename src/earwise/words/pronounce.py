"""A transcript's words, and the ways in which each may be said."""

import re
import unicodedata
from collections.abc import Mapping
from itertools import islice, product

from earwise.words.dictionaries import Phones, folded, in_cmudict
from earwise.words.guess import guess
from earwise.words.numbers import NUMBER, readings

_UNSPOKEN = re.compile(r"\[[^\[\]]*\]|<[^<>]*>")
# Spaces, dashes, slashes and ellipses part words, and so does a comma that is not in a number.
_BETWEEN_WORDS = re.compile(r"[\s/\u2012-\u2015\u2026]+|--+|\.\.+|[,;](?!\d)|(?<!\d)[,;]")
_SYMBOLS = {"&": "and", "%": "percent", "+": "plus", "=": "equals", "@": "at", "°": "degrees"}
_PIECE = re.compile(rf"{NUMBER.pattern}|[^\W0-9_]+(?:'[^\W0-9_]+)*|[{''.join(_SYMBOLS)}]")
_LIGATURES = str.maketrans({"æ": "ae", "œ": "oe", "ß": "ss", "ø": "o", "ł": "l"})
_MOST_WAYS = 12
_LONGEST_SPELLED_OUT = 5
_HISSING, _VOICELESS = {"S", "Z", "SH", "ZH", "CH", "JH"}, {"P", "T", "K", "F", "TH"}


def words_of(text: str) -> list[str]:
    """The words as written, without punctuation around them or notes such as [laughter]."""
    words = (_trimmed(token) for token in _BETWEEN_WORDS.split(_UNSPOKEN.sub(" ", text)))
    return [word for word in words if word]


def _trimmed(token: str) -> str:
    def is_spoken(place: int) -> bool:
        sign = token[place]
        if sign in ".$£€":
            return token[place + 1 : place + 2].isdigit()
        return unicodedata.category(sign)[0] in "LNM" or sign in _SYMBOLS

    spoken = [place for place in range(len(token)) if is_spoken(place)]
    return token[spoken[0] : spoken[-1] + 1] if spoken else ""


class Pronouncer:
    """A user's dictionary comes first, then CMUdict, then a guess from the spelling."""

    def __init__(self, own: Mapping[str, list[Phones]], *, knows_english: bool = True) -> None:
        self._own, self._knows_english = own, knows_english

    def ways(self, written: str) -> list[Phones]:
        """Empty for a word that is in another script and in no dictionary."""
        word = folded(written)
        if not self._knows_english:
            return self._own.get(word, [])
        if listed := self._listed(word):
            return listed
        letters = unicodedata.normalize("NFKD", word.translate(_LIGATURES))
        plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
        return _chained([self._piece_ways(piece) for piece in _PIECE.finditer(plain)])

    def _listed(self, word: str) -> list[Phones]:
        return self._own.get(word) or in_cmudict(word)

    def _piece_ways(self, piece: re.Match[str]) -> list[Phones]:
        if piece["whole"] is None and not piece["hour"]:
            return self._word_ways(_SYMBOLS.get(piece[0], piece[0]))
        return [
            tuple(phone for word in said.split() for phone in self._word_ways(word)[0])
            for said in readings(piece)
        ]

    def _word_ways(self, word: str) -> list[Phones]:
        if listed := self._listed(word):
            return listed
        if word.endswith("'s"):
            return [(*stem, *_possessive(stem[-1])) for stem in self._word_ways(word[:-2])]
        if not word.isascii():
            return []
        word = word.replace("'", "")
        ways = [tuple(guess(word))]
        if len(word) <= _LONGEST_SPELLED_OUT or not ways[0]:
            ways.append(tuple(phone for letter in word for phone in in_cmudict(f"{letter}.")[0]))
        return [way for way in ways if way]


def _chained(pieces: list[list[Phones]]) -> list[Phones]:
    ways = (sum(choice, ()) for choice in islice(product(*pieces), _MOST_WAYS))
    return [way for way in ways if way]


def _possessive(last_phone: str) -> Phones:
    last_phone = last_phone.upper()
    return ("IH", "Z") if last_phone in _HISSING else ("S",) if last_phone in _VOICELESS else ("Z",)
