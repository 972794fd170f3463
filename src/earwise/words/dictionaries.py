"""CMUdict, and a user's own dictionary."""

import gzip
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from itertools import count, dropwhile
from pathlib import Path

from earwise.errors import EarwiseError
from earwise.files import read_lines

Phones = tuple[str, ...]

_MOST_PHONES = 200
_APOSTROPHES = str.maketrans("\u2018\u2019\u02bc`", "''''")
_VARIANT_MARK = re.compile(r"\(\d+\)$")
_FIELD = re.compile(r'[^\s,;"]+')
_PROBABILITY = re.compile(r"\d*\.\d+$|1$")


def folded(word: str) -> str:
    return unicodedata.normalize("NFKC", word).translate(_APOSTROPHES).lower()


@cache
def cmudict() -> dict[str, str]:
    """Each line's text by its first field. A word's second pronunciation is under `word(2)`."""
    text = gzip.decompress(Path(__file__).with_name("cmudict.dict.gz").read_bytes()).decode()
    return dict(line.split(" ", 1) for line in text.splitlines())


def in_cmudict(word: str) -> list[Phones]:
    found: list[Phones] = []
    later = (f"{word}({number})" for number in count(2))
    while line := cmudict().get(next(later) if found else word):
        found.append(tuple(line.partition("#")[0].split()))
    return found


def read_dictionary(path: Path, is_phone: Callable[[str], bool]) -> dict[str, list[Phones]]:
    """A word and its phones a line. The Montreal Forced Aligner's probabilities are passed over."""
    entries = defaultdict(list)
    for number, line in read_lines(path):
        fields = _FIELD.findall(line.partition(" #")[0])
        if not fields or line.startswith((";;;", "#")):
            continue
        phones = tuple(dropwhile(_PROBABILITY.match, fields[1:]))
        strange = [phone for phone in phones if not is_phone(phone)]
        if strange or not 0 < len(phones) <= _MOST_PHONES:
            count = f"has over {_MOST_PHONES} phones" if phones else "has no phones"
            cause = f"the model has no phone {strange[0]!r}" if strange else count
            raise EarwiseError(
                f"{path}, line {number}: {cause}. Write a word and then its phones, as "
                "`earwise inspect MODEL` lists them, or start the line with #."
            )
        entries[folded(_VARIANT_MARK.sub("", fields[0]))].append(phones)
    return dict(entries)
