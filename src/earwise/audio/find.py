"""Finding the recordings that a command is given."""

from collections.abc import Sequence
from pathlib import Path

from earwise.audio.decode import is_audio
from earwise.errors import EarwiseError
from earwise.files import PathLike, files_below


def find_recordings(inputs: Sequence[PathLike]) -> dict[Path, Path]:
    """Each recording, with its path in a folder that mirrors the inputs."""
    found = {}
    for given in map(Path, inputs):
        if not given.is_dir():
            found[given] = Path(given.name)
            continue
        recordings = list(filter(is_audio, files_below(given)))
        if not recordings:
            raise EarwiseError(f"{given}: holds no audio files. Give a recording or their folder.")
        top = given.resolve().name if len(inputs) > 1 else ""
        found |= {path: top / path.relative_to(given) for path in recordings}
    return found
