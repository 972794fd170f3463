"""Labelling many files."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from earwise.audio.decode import is_audio
from earwise.errors import EarwiseError
from earwise.files import PathLike, files_below, refuse_existing
from earwise.parallel import map_files
from earwise.timeline.timeline import FORMAT_SUFFIXES, Timeline, check_format, format_of
from earwise.workflows.model import Model, load


def find_recordings(inputs: Sequence[PathLike]) -> dict[Path, Path]:
    """Each recording, with its path in a folder that mirrors the inputs."""
    found = {}
    for given in map(Path, inputs):
        if not given.is_dir():
            found[given] = Path(given.name)
            continue
        recordings = list(filter(is_audio, files_below(given)))
        if not recordings:
            raise EarwiseError(f"{given}: holds no audio files. Give a recording or their folder.")
        top = given.resolve().name if len(inputs) > 1 else ""
        found |= {path: top / path.relative_to(given) for path in recordings}
    return found


def label_all(
    model: PathLike | Model, recordings: Sequence[Path], channel: int | None = None
) -> Iterator[Timeline | EarwiseError]:
    """In order, on every core. A file that cannot be read gives its error and stops nothing."""
    loaded = load(model)
    loaded.require_audio()
    for _, result in map_files(lambda path: loaded.label(path, channel=channel), recordings):
        yield result


def plan_outputs(
    inputs: Sequence[Path],
    recordings: dict[Path, Path],
    out: Path | None,
    format: str | None,
    force: bool,
) -> tuple[str, list[Path]]:
    """The format and each recording's label file, checked before any work is done."""
    if format:
        check_format(format)
    if out is None:
        if format == "textgrid" and len(recordings) > 1:
            raise EarwiseError("A TextGrid holds one recording. Give a folder to --out.")
        return format or "table", []
    single = len(inputs) == 1 and not inputs[0].is_dir() and not out.is_dir()
    format = format or (format_of(out) if single else "table")
    if not single and out.is_file():
        raise EarwiseError(f"{out} is a file. With several recordings, --out is a folder.")
    suffix = FORMAT_SUFFIXES[format]
    targets = [out] if single else [out / path.with_suffix(suffix) for path in recordings.values()]
    claimed: dict[str, Path] = {}
    for recording, target in zip(recordings, targets, strict=True):
        if is_audio(target):
            raise EarwiseError(f"{target} is a recording's name. End --out with {suffix}.")
        if (rival := claimed.setdefault(str(target).casefold(), recording)) != recording:
            raise EarwiseError(
                f"{rival} and {recording} would both be written to {target}. "
                "Rename one, or give the folder that holds both."
            )
        refuse_existing(target, force)
    return format, targets
