"""One line of JSON a recording."""

import json

from earwise.timeline.timeline import Timeline


def render(timeline: Timeline) -> str:
    tiers = {
        tier: [
            {"start": s.start, "end": s.end, "label": s.label, "score": round(s.score, 4)}
            for s in segments
        ]
        for tier, segments in timeline.tiers.items()
    }
    document = {"file": timeline.file, "duration": timeline.duration, "tiers": tiers}
    return json.dumps(document, ensure_ascii=False) + "\n"
