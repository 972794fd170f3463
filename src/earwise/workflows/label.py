"""Labelling many files."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from earwise.errors import EarwiseError
from earwise.files import PathLike
from earwise.parallel import map_files
from earwise.timeline.timeline import Timeline
from earwise.workflows.model import Model, load


def one_a_tier(models: Sequence[PathLike | Model]) -> list[Model]:
    """The built-in phone model, if none is given."""
    loaded = list(map(load, models)) or [load()]
    for model in loaded:
        model.require_audio()
        if [each.metadata.task for each in loaded].count(task := model.metadata.task) > 1:
            raise EarwiseError(
                f"Several models would fill the {task} tier. Give one --model for it."
            )
    return loaded


def label_all(
    models: Sequence[PathLike | Model], recordings: Sequence[Path], channel: int | None = None
) -> Iterator[Timeline | EarwiseError]:
    """In order, on every core. A file that cannot be read gives its error and stops nothing."""
    loaded = one_a_tier(models)

    def label(path: Path) -> Timeline:
        timelines = [model.label(path, channel=channel) for model in loaded]
        tiers = {name: tier for each in timelines for name, tier in each.tiers.items()}
        return replace(timelines[0], tiers=tiers)

    return (result for _, result in map_files(label, recordings))
