"""What a model found in one recording."""

from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path

from earwise.errors import EarwiseError
from earwise.files import PathLike, refuse_existing, write_text
from earwise.timeline.arpabet import IPA, require_arpabet
from earwise.timeline.segment import Segment
from earwise.units import Seconds

# Each format is the module of that name in `formats`, with a function `render(timeline)`.
FORMAT_SUFFIXES = {
    "table": ".tsv",
    "json": ".json",
    "textgrid": ".TextGrid",
    "ctm": ".ctm",
    "audacity": ".txt",
    "rttm": ".rttm",
    "rhubarb": ".rhubarb.json",
}


@dataclass(frozen=True)
class Timeline:
    file: str
    duration: Seconds
    tiers: dict[str, list[Segment]]

    @property
    def name(self) -> str:
        """What CTM and RTTM call the recording."""
        return Path(self.file).stem or "audio"

    @property
    def main_tier(self) -> list[Segment]:
        """The one that a format with a single track holds: keywords, phones, or else the last."""
        last = list(self.tiers.values())[-1]
        return self.tiers.get("keywords", self.tiers.get("phones", last))

    def in_ipa(self) -> Timeline:
        """The same timeline, with its ARPAbet phones in IPA letters."""
        if not (segments := self.tiers.get("phones")):
            return self
        phones = require_arpabet((segment.label for segment in segments), "IPA")
        spelled = [replace(s, label=IPA.get(phones[s.label], s.label)) for s in segments]
        return replace(self, tiers=self.tiers | {"phones": spelled})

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
    for format, suffix in sorted(FORMAT_SUFFIXES.items(), key=lambda each: -len(each[1])):
        if path.name.lower().endswith(suffix.lower()):
            return format
    raise EarwiseError(
        f"{path}: the ending names no format. "
        f"Use {', '.join(FORMAT_SUFFIXES.values())}, or give --format."
    )
