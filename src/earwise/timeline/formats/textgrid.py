"""Praat's TextGrid."""

import re
from pathlib import Path

from praatio import textgrid
from praatio.utilities.errors import PraatioException
from praatio.utilities.textgrid_io import getTextgridAsStr

from earwise.errors import EarwiseError, reading
from earwise.files import OWN_FILE_MEGABYTES, refuse_larger
from earwise.timeline.segment import Segment
from earwise.timeline.timeline import Timeline

_PHONE_TIER = re.compile(r"(?<![a-z])phon(e|eme)s?(?![a-z])", re.IGNORECASE)


def read(path: Path, tier: str | None = None) -> list[Segment]:
    """The intervals of the named tier, or else of the one tier that is named like 'phones'."""
    refuse_larger(path, OWN_FILE_MEGABYTES)
    try:
        with reading(path):
            grid = textgrid.openTextgrid(str(path), True, "silence", "rename")
    except (PraatioException, ValueError, LookupError, AttributeError) as error:
        raise EarwiseError(f"{path}: not a whole TextGrid. Save it again from Praat.") from error
    tiers = [each for each in grid.tiers if isinstance(each, textgrid.IntervalTier)]
    if tier is None:
        chosen = [each for each in tiers if _PHONE_TIER.search(each.name)]
    else:
        chosen = [each for each in tiers if each.name == tier]
        chosen = chosen or [each for each in tiers if each.name.casefold() == tier.casefold()]
    if len(chosen) != 1:
        cause = f"has no interval tier '{tier}'" if tier else "cannot tell which tier holds phones"
        names = ", ".join(f"'{each.name}'" for each in tiers) or "none"
        raise EarwiseError(f"{path}: {cause}. Choose with --tier; its interval tiers are: {names}.")
    return [Segment(start, end, label) for start, end, label in chosen[0].entries]


def _intervals(segments: list[Segment]) -> list[tuple[float, float, str]]:
    """Two models' keywords may overlap, and Praat's intervals may not."""
    intervals = [(0.0, 0.0, "")]
    for segment in segments:
        start, end, label = intervals[-1]
        if segment.end > end:
            intervals.append((max(end, segment.start), segment.end, segment.label))
        else:
            intervals[-1] = start, end, f"{label}, {segment.label}"
    return intervals[1:]


def render(timeline: Timeline) -> str:
    span = {"xmin": 0.0, "xmax": timeline.duration}
    tiers = [
        {
            "class": "IntervalTier",
            "name": name,
            "entries": _intervals(segments),
            **span,
        }
        for name, segments in timeline.tiers.items()
    ]
    text: str = getTextgridAsStr({"tiers": tiers, **span}, "long_textgrid", includeBlankSpaces=True)
    return text
