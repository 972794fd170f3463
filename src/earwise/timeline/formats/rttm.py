"""NIST's RTTM, as diarisation tools read it: ten fields, with the label as the speaker's name."""

from earwise.timeline.formats.rows import field
from earwise.timeline.segment import SILENCE
from earwise.timeline.timeline import Timeline


def render(timeline: Timeline) -> str:
    name = field(timeline.name)
    return "".join(
        f"SPEAKER {name} 1 {s.start:.3f} {s.end - s.start:.3f} <NA> <NA> {field(s.label)} "
        f"{s.score:.4f} <NA>\n"
        for s in timeline.tiers.get("speakers", timeline.main_tier)
        if s.label != SILENCE or "speakers" in timeline.tiers
    )
