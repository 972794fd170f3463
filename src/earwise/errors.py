"""The errors that a user can put right."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path


class EarwiseError(Exception):
    """A fault in the input. The message names the file, the cause and the remedy."""


class LabelMismatchError(EarwiseError):
    """Labels whose length does not fit their recording."""


def require(module: str, *, extra: str, purpose: str) -> None:
    if find_spec(module) is None:
        raise EarwiseError(
            f"{purpose} needs the '{extra}' extra. Add it with: pip install \"earwise[{extra}]\""
        )


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Name the file when it cannot be opened or is not text."""
    try:
        yield
    except OSError as error:
        raise EarwiseError(f"{path}: {error.strerror or error}. Check the path.") from error
    except UnicodeError as error:
        raise EarwiseError(f"{path}: not UTF-8 text. Save it again as UTF-8.") from error
