"""A place for the result of each recording."""

from collections.abc import Collection, Sequence
from pathlib import Path

from earwise.audio.decode import is_audio
from earwise.corpora.transcripts import words_in
from earwise.errors import EarwiseError
from earwise.files import refuse_existing
from earwise.timeline.formats.rows import field
from earwise.timeline.timeline import FORMAT_SUFFIXES, check_format, format_of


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
        _check_printable(format, recordings)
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
        if target.suffix == ".txt" and target.is_file() and words_in(target):
            raise EarwiseError(f"{target} holds a transcript, not labels. Choose another --out.")
        refuse_existing(target, force)
    return format, targets


def _check_printable(format: str | None, recordings: Collection[Path]) -> None:
    """Printed one after another, the recordings must still be told apart."""
    if format in ("textgrid", "audacity") and len(recordings) > 1:
        raise EarwiseError(f"The format {format} holds one recording. Give a folder to --out.")
    if format in ("ctm", "rttm"):
        named: dict[str, Path] = {}
        for path in recordings:
            if (rival := named.setdefault(field(path.stem).casefold(), path)) != path:
                raise EarwiseError(
                    f"{rival} and {path} would have one name in {format}. Give a folder to --out."
                )
