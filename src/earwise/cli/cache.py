"""`earwise cache`."""

import logging
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from earwise.errors import require

log = logging.getLogger(__name__)


def cache(
    data: Annotated[Path | None, Argument(help="Only the features of data in this folder.")] = None,
    clear: Annotated[bool, Option("--clear", help="Delete them. Runs compute them again.")] = False,
) -> None:
    """List or clear the features that training has cached."""
    for module in ("filelock", "platformdirs"):
        require(module, extra="train", purpose="The feature cache")
    from earwise.training import cache_folder

    parts = cache_folder.cache_parts(data)
    for part in parts:
        if clear:
            cache_folder.clear(part)
        size = f"{part.size_bytes / 1e6:>8,.1f} MB {part.hours:>7.2f} h"
        print(f"{size}  {part.front_end:<24}  {part.root or '(unknown data)'}")
    total = f"{sum(part.size_bytes for part in parts) / 1e6:,.1f} MB"
    log.info(
        "%s %s in %s.", "Cleared" if clear else "There are", total, cache_folder.cache_folder()
    )
