"""The names of folders and tables that mean a split."""

import re
from collections.abc import Sequence
from pathlib import Path

from earwise.corpora.corpus import Part

_PARTS: dict[str, Part] = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("valid", "validation", "val", "dev"), "valid"),
    **dict.fromkeys(("test", "testing"), "test"),
}
_LIBRISPEECH_SUBSET = re.compile(r"-(clean|other)(-\d+)?$")


def part_named(name: str) -> Part | None:
    return _PARTS.get(_LIBRISPEECH_SUBSET.sub("", name.lower()))


def root_part(root: Path) -> Part:
    """A folder such as dev-clean, given alone, is there to be trained on."""
    return _PARTS.get(root.resolve().name.lower(), "train")


def part_of(names: Sequence[str], otherwise: Part) -> Part:
    """The innermost name that means a split decides."""
    return next(filter(None, map(part_named, reversed(names))), otherwise)
