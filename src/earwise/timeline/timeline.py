"""What a model found in one recording."""

from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from earwise.errors import EarwiseError
from earwise.files import PathLike, refuse_existing, write_text
from earwise.timeline.segment import Segment
from earwise.units import Seconds

# Each format is the module of that name in `formats`, with a function `render(timeline)`.
FORMAT_SUFFIXES = {"table": ".tsv", "json": ".json", "textgrid": ".TextGrid"}


@dataclass(frozen=True)
class Timeline:
    file: str
    duration: Seconds
    tiers: dict[str, list[Segment]]

    def render(self, format: str = "table") -> str:
        check_format(format)
        text: str = import_module(f"earwise.timeline.formats.{format}").render(self)
        return text

    def save(self, path: PathLike, format: str | None = None, *, force: bool = False) -> None:
        """Write the timeline, by default in the format that the file's ending names."""
        path = Path(path)
        refuse_existing(path, force)
        write_text(path, self.render(format or format_of(path)))


def check_format(format: str) -> None:
    if format not in FORMAT_SUFFIXES:
        raise EarwiseError(f"There is no format '{format}'. Choose {', '.join(FORMAT_SUFFIXES)}.")


def format_of(path: Path) -> str:
    for format, suffix in FORMAT_SUFFIXES.items():
        if path.suffix.lower() == suffix.lower():
            return format
    raise EarwiseError(
        f"{path}: the ending names no format. "
        f"Use {', '.join(FORMAT_SUFFIXES.values())}, or give --format."
    )
