"""A pronunciation for a word that no dictionary has, from rules that were learned from CMUdict."""

import gzip
import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path

RULES_FILE = Path(__file__).with_name("spelling_rules.json.gz")
# Letters before and after, from the most general context to the most particular.
REACHES = (0, 0), (0, 1), (1, 1), (1, 2), (2, 2), (2, 3), (3, 3), (3, 4), (4, 4)


def context(word: str, place: int, reach: tuple[int, int]) -> str:
    """The letter in capitals among its neighbours, with a space for each end of the word."""
    before, after = f" {word[:place]}", f"{word[place + 1 :]} "
    return before[max(0, len(before) - reach[0]) :] + word[place].upper() + after[: reach[1]]


def guess(word: str, rules: Mapping[str, str] | None = None) -> list[str]:
    """For a word of a to z. Each letter takes the phones of the most particular rule that fits."""
    rules = rules or _built_in_rules()
    phones = []
    for place in range(len(word)):
        contexts = (context(word, place, reach) for reach in reversed(REACHES))
        phones += next((rules[each] for each in contexts if each in rules), "").split()
    return phones


@cache
def _built_in_rules() -> dict[str, str]:
    rules: dict[str, str] = json.loads(gzip.decompress(RULES_FILE.read_bytes()))
    return rules
