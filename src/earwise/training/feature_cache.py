"""Features, computed once and memory-mapped from the user's cache folder.

A data folder and a front end share one entry: a float16 file that only grows, and an index that is
replaced whole. So a run can keep reading while another adds to it, and a crash damages nothing.
"""

import hashlib
import os
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np
import torch
from filelock import FileLock

from earwise.audio.windows import windows
from earwise.corpora.corpus import Corpus
from earwise.corpora.sources import FeatureFile, Source
from earwise.errors import EarwiseError
from earwise.files import replacing
from earwise.networks.front_ends import FrontEnd
from earwise.parallel import map_files
from earwise.training import cache_folder as layout
from earwise.training.cache_folder import Index
from earwise.training.disturbed import DisturbedCopy
from earwise.training.quiet import QuietSound
from earwise.training.tracing import extractor

# Raise this when a front end's output changes.
_VERSION = 1
CachedSource = Source | QuietSound | DisturbedCopy


@dataclass(frozen=True)
class CachedFeatures:
    frames: torch.Tensor
    places: list[tuple[int, int] | EarwiseError]
    """For each source, its first frame and frame count, or why it cannot be read."""


def cached_features(
    corpus: Corpus,
    sources: Sequence[CachedSource],
    front_end: FrontEnd,
    on_progress: Callable[[float], None],
) -> CachedFeatures:
    root, settings = corpus.root.resolve(), front_end.settings
    identity = hashlib.sha256(ascii((_VERSION, root, corpus.features, settings)).encode())
    folder = layout.cache_folder() / identity.hexdigest()[: layout.NAME_DIGITS]
    kind = corpus.features.kind if corpus.features else f"{settings.kind}, {settings.bands} bands"
    empty = Index(f"{uuid.uuid4().hex}.f16", os.fsencode(root), kind)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / layout.LOCK):
            return _Entry(folder, empty).fill(sources, front_end, on_progress)
    except OSError as error:
        raise EarwiseError(
            f"{folder}: the feature cache cannot be written ({error.strerror}). "
            "Free some space, or set EARWISE_CACHE to another folder."
        ) from error


class _Entry:
    def __init__(self, folder: Path, empty: Index) -> None:
        self._folder = folder
        self._index = self._usable_index() or empty

    def _usable_index(self) -> Index | None:
        index = layout.read_index(self._folder)
        if not index or not (self._folder / index.file).is_file():
            return None
        stored_bytes = (self._folder / index.file).stat().st_size
        live_frames = sum(count for _, _, count in index.entries.values())
        mostly_stale = live_frames < index.frames / 2
        return None if mostly_stale or stored_bytes < 2 * index.width * index.frames else index

    def fill(
        self,
        sources: Sequence[CachedSource],
        front_end: FrontEnd,
        on_progress: Callable[[float], None],
    ) -> CachedFeatures:
        index = self._index
        keys = [_key_and_stamp(source) for source in sources]
        missing = {
            key: (stamp, source)
            for (key, stamp), source in zip(keys, sources, strict=True)
            if key not in index.entries or index.entries[key][0] != stamp
        }
        kept_bytes = 2 * index.width * index.frames
        try:
            faults = self._add(missing, front_end, on_progress) if missing else {}
        except OSError:
            with suppress(OSError):  # give back the space that filled the disk
                os.truncate(self._folder / index.file, kept_bytes)
            raise
        layout.remove_features(self._folder, but=self._folder / index.file)
        places = [faults.get(key) or index.entries[key][1:] for key, _ in keys]
        if not index.frames:
            return CachedFeatures(torch.empty(0, 0), places)
        shape = index.frames, index.width
        mapped = np.memmap(self._folder / index.file, np.float16, "c", shape=shape)
        return CachedFeatures(torch.from_numpy(mapped), places)

    def _add(
        self,
        missing: dict[str, tuple[str, CachedSource]],
        front_end: FrontEnd,
        on_progress: Callable[[float], None],
    ) -> dict[str, EarwiseError]:
        index, faults = self._index, {}
        path = self._folder / index.file
        path.touch()
        read = _reader(front_end, any(not isinstance(s, FeatureFile) for _, s in missing.values()))
        unpickles = all(
            isinstance(s, FeatureFile) and s.path.suffix == ".pt" for _, s in missing.values()
        )
        with path.open("r+b") as file, _one_thread_a_file():
            file.seek(2 * index.width * index.frames)
            results = map_files(lambda key: read(missing[key][1]), missing, holds_lock=unpickles)
            for done, (key, features) in enumerate(results, 1):
                on_progress(done / len(missing))
                if isinstance(features, EarwiseError):
                    faults[key] = features
                    continue
                file.write(features.tobytes())
                index.entries[key] = missing[key][0], index.frames, len(features)
                index.width = features.shape[1]
                index.frames += len(features)
            file.flush()
            os.fsync(file.fileno())
        with replacing(self._folder / layout.INDEX) as scratch:
            scratch.write_bytes(msgspec.json.encode(index))
        return faults


def _key_and_stamp(source: CachedSource) -> tuple[str, str]:
    if isinstance(source, QuietSound):
        return repr(source), ""
    if isinstance(source, DisturbedCopy):
        key, stamp = _key_and_stamp(source.recording)
        return f"{key} copy {source.number}", f"{stamp} {source.surroundings.digest} {source.speed}"
    part = source.rectangle if isinstance(source, FeatureFile) else source.span
    key = ascii((os.path.abspath(source.path), part))
    try:
        status = source.path.stat()
    except OSError:
        return key, "unreadable"
    return key, f"{status.st_size} {status.st_mtime_ns} {status.st_ino}"


def _reader(front_end: FrontEnd, of_audio: bool) -> Callable[[CachedSource], np.ndarray]:
    extract = extractor(front_end) if of_audio else None

    def features_of(source: CachedSource) -> np.ndarray:
        if not isinstance(source, FeatureFile):
            assert extract
            pieces = (extract(each.samples)[each.kept_frames] for each in windows(source.blocks()))
            return np.concatenate([piece.astype(np.float16) for piece in pieces])
        features: np.ndarray = front_end(torch.from_numpy(source.load())).half().numpy()
        if not np.isfinite(features).all():
            raise EarwiseError(f"{source.path}: holds features beyond ±65,504. Scale them down.")
        return features

    return features_of


@contextmanager
def _one_thread_a_file() -> Iterator[None]:
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
