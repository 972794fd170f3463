"""Number types for settings, with the bounds that are checked when a recipe is read."""

from typing import Annotated

from msgspec import Meta, Struct

Count = Annotated[int, Meta(ge=1, le=10**9)]
Size = Annotated[int, Meta(ge=1, le=65_536)]
Depth = Annotated[int, Meta(ge=1, le=100)]
Natural = Annotated[int, Meta(ge=0, le=10**12)]
Share = Annotated[float, Meta(ge=0, lt=1)]
Positive = Annotated[float, Meta(gt=0, le=1e9)]
Amount = Annotated[float, Meta(ge=0, le=1e9)]


class Settings(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """One table of a recipe. A field left as None is chosen to suit the data and the budget."""
