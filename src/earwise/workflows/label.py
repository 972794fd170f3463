"""The models that a command is given, and labelling many files with them."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from earwise.audio.decode import AudioFile
from earwise.errors import EarwiseError
from earwise.files import PathLike
from earwise.parallel import map_models
from earwise.timeline.timeline import Timeline
from earwise.workflows.model import Model, load, timeline_of


def loaded_models(
    models: Sequence[PathLike | Model], typed: Sequence[str] = (), threshold: float | None = None
) -> list[Model]:
    """The built-in phone model, if nothing is given. Only keywords may have several."""
    loaded = list(map(load, models))
    if typed:
        from earwise.workflows.phrases import phrases

        loaded.append(phrases(*typed))
    loaded = loaded or [load()]
    tasks = [model.metadata.task for model in loaded]
    for model, task in zip(loaded, tasks, strict=True):
        model.require_audio()
        if task != "keywords" and tasks.count(task) > 1:
            raise EarwiseError(
                f"Several models would fill the {task} tier. Give one --model for it."
            )
    if threshold is None:
        return loaded
    if "keywords" not in tasks:
        raise EarwiseError("--threshold is for keywords. Give a --phrase or a keyword model.")
    return [m.with_threshold(threshold) if m.metadata.spotting else m for m in loaded]


def speaker_model(models: Sequence[Model]) -> Model | None:
    return next((model for model in models if model.metadata.task == "speakers"), None)


def label_all(
    models: Sequence[Model], recordings: Sequence[Path], channel: int | None = None
) -> Iterator[Timeline | EarwiseError]:
    """In order, on every core. A file that cannot be read gives its error and stops nothing."""
    results = map_models(partial(_labelled, models, channel), recordings, recordings)
    return (result for _, result in results)


def _labelled(models: Sequence[Model], channel: int | None, path: Path) -> Timeline:
    return timeline_of(models, speaker_model(models), AudioFile(path, channel))
