"""Where an utterance's samples or features are kept."""

import io
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from tokenize import TokenError

import numpy as np
from numpy.lib import format as npy

from earwise.audio.decode import AudioFile, Span
from earwise.errors import EarwiseError, reading, require
from earwise.files import LIST_MEGABYTES, OWN_FILE_MEGABYTES, refuse_larger
from earwise.timeline.formats.rows import number
from earwise.units import Floats


@dataclass(frozen=True, slots=True)
class Recording:
    path: Path
    span: Span | None = None

    def blocks(self) -> Iterator[Floats]:
        return iter(AudioFile(self.path, span=self.span))


def span_of(start: str, end: str, where: str, duration: str = "") -> Span:
    """A list's times, in seconds. With no end and no duration, it runs to the recording's end."""
    try:
        first = number(start or "0")
        last = number(end) if end else first + number(duration or "inf")
    except ValueError:
        first = last = 0
    if not 0 <= first < last:
        raise EarwiseError(f"{where}: {start!r} to {end!r} is no stretch of time. Give seconds.")
    return first, last


@dataclass(frozen=True, slots=True)
class FeatureFile:
    """A (frames, width) array in a .pt or .npy file, or a rectangle of one."""

    path: Path
    width: int
    rectangle: tuple[slice, slice] | None = None

    def load(self) -> Floats:
        if self.path.suffix == ".pt":
            array = _load_tensor(self.path)
        elif self.rectangle:
            array = load_array(self.path, mapped=True)[self.rectangle]
        else:
            array = load_array(self.path)
        if array.dtype.kind != "f" or array.shape[1:] != (self.width,) or not len(array):
            raise EarwiseError(
                f"{self.path}: holds {array.dtype} of shape {array.shape}, "
                f"not floats of shape (frames, {self.width}). {_REMEDY}"
            )
        if len(array) > _MOST_FRAMES and not self.rectangle:
            raise EarwiseError(
                f"{self.path}: has {len(array):,} frames, and the limit for one utterance is "
                f"{_MOST_FRAMES:,}. {_REMEDY}"
            )
        features = np.array(array, np.float32)
        if not np.isfinite(features).all():
            raise EarwiseError(f"{self.path}: holds NaN or infinite features. {_REMEDY}")
        return features


Source = Recording | FeatureFile

_REMEDY = "Unpack or download it again."
_NPY_PREFIX_BYTES = 12
_MOST_FRAMES = 360_000


def resolved(source: Source) -> Source:
    """The same for every path that leads to its file."""
    return replace(source, path=source.path.resolve())


def load_array(path: Path, *, mapped: bool = False) -> np.ndarray:
    with reading(path):
        try:
            if mapped:
                return np.asarray(np.load(path, "r", allow_pickle=False))
            refuse_larger(path, LIST_MEGABYTES)
            content = path.read_bytes()
            start = content.index(b"\n", _NPY_PREFIX_BYTES) + 1
            shape, by_columns, dtype = _npy_header(content[:start])
            values = np.frombuffer(content, dtype, math.prod(shape), start)  # refuses objects
            return values.reshape(shape, order="F" if by_columns else "C")
        except (ValueError, TypeError, EOFError, OverflowError, SyntaxError, TokenError) as error:
            raise EarwiseError(f"{path}: damaged, or not a plain array. {_REMEDY}") from error


@lru_cache(maxsize=10_000)
def _npy_header(header: bytes) -> tuple[tuple[int, ...], bool, np.dtype]:
    """Parsing this is most of the time that `np.load` takes on a small file, and many share one."""
    file = io.BytesIO(header)
    is_first_version = npy.read_magic(file) == (1, 0)
    return (npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0)(file)


def _load_tensor(path: Path) -> np.ndarray:
    require("torch", extra="train", purpose="Reading .pt files")
    import torch

    refuse_larger(path, OWN_FILE_MEGABYTES)
    with reading(path), path.open("rb") as file:
        try:
            return np.asarray(torch.load(file, map_location="cpu", weights_only=True).detach())
        except Exception as error:  # the unpickler raises whatever the damage leads it to
            raise EarwiseError(f"{path}: damaged, or not a plain tensor. {_REMEDY}") from error
