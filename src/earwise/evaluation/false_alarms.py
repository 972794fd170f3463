"""The threshold for a rate of false alarms that is too low to count in the hours at hand."""

import math
from collections.abc import Sequence

import numpy as np

_TAIL_EVENTS = 40
# Above those, scores thin out a little faster than exponentially. See docs/background.md.
_TAIL_SHARE = 0.8


def lead_for_rate(leads: Sequence[float], hours: float, rate: float, lowest: float) -> float:
    """`leads` are the logits of the false events' scores, of which none below `lowest` is known."""
    ordered = np.r_[np.sort(leads)[::-1], np.full(_TAIL_EVENTS + 1, lowest)]
    if (allowed := rate * hours) >= _TAIL_EVENTS:
        return float(ordered[min(int(allowed), len(ordered) - 1)])
    base = ordered[_TAIL_EVENTS]
    excess = np.mean(ordered[:_TAIL_EVENTS] - base)
    return float(base + _TAIL_SHARE * excess * math.log(_TAIL_EVENTS / allowed))
