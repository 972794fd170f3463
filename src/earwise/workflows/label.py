"""Labelling many files."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from earwise.errors import EarwiseError
from earwise.files import PathLike
from earwise.parallel import map_files
from earwise.timeline.timeline import Timeline
from earwise.workflows.model import Model, load


def label_all(
    model: PathLike | Model, recordings: Sequence[Path], channel: int | None = None
) -> Iterator[Timeline | EarwiseError]:
    """In order, on every core. A file that cannot be read gives its error and stops nothing."""
    loaded = load(model)
    loaded.require_audio()
    for _, result in map_files(lambda path: loaded.label(path, channel=channel), recordings):
        yield result
