"""One line of JSON a recording."""

import json

from earwise.timeline.segment import Segment
from earwise.timeline.timeline import Timeline


def render(timeline: Timeline) -> str:
    tiers = {tier: list(map(_fields, segments)) for tier, segments in timeline.tiers.items()}
    return _line({"file": timeline.file, "duration": timeline.duration, "tiers": tiers})


def segment_lines(timeline: Timeline) -> str:
    """One line a segment instead, for a timeline that is still growing."""
    return "".join(
        _line({"tier": tier, **_fields(segment)})
        for tier, segments in timeline.tiers.items()
        for segment in segments
    )


def _fields(s: Segment) -> dict[str, object]:
    fields = {"start": s.start, "end": s.end, "label": s.label, "score": round(s.score, 4)}
    return fields if s.speaker is None else fields | {"speaker": s.speaker}


def _line(document: dict[str, object]) -> str:
    return json.dumps(document, ensure_ascii=False) + "\n"
