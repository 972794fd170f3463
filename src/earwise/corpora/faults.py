"""When a job may go on without the files that cannot be used."""

import logging
from collections.abc import Sequence

from earwise.errors import EarwiseError, LabelMismatchError

log = logging.getLogger(__name__)

_MOST_DAMAGED_SHARE = 0.5
# Labels that do not fit suggest a mix-up that spoils other files unseen, unless they are rare.
_MOST_MISMATCHED_SHARE = 0.01
_MOST_NAMED = 5


def some_of(names: Sequence[str]) -> str:
    more = ", ..." if len(names) > _MOST_NAMED else ""
    return f"{len(names)} ({', '.join(names[:_MOST_NAMED])}{more})"


def skip_or_stop(faults: Sequence[EarwiseError], usable: int) -> None:
    """Name and count the files that are left out, or raise if they are too many."""
    total = len(faults) + usable
    mismatches = [fault for fault in faults if isinstance(fault, LabelMismatchError)]
    for found, share in ((mismatches, _MOST_MISMATCHED_SHARE), (faults, _MOST_DAMAGED_SHARE)):
        if len(found) > share * total:
            others = f" {len(found)} of {total} files have faults; `earwise inspect` lists them."
            raise EarwiseError(f"{found[0]}{others if len(found) > 1 else ''}")
    for fault in faults[:_MOST_NAMED]:
        log.warning("Skipped %s", fault)
    if faults:
        log.warning("Skipped %d of %d files; `earwise inspect` lists them.", len(faults), total)
