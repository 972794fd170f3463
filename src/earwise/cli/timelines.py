"""The commands that give a timeline for each recording."""

import logging
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import earwise
from earwise.cli.options import Channel, Force, Ipa, Models, Phrases, Threshold, phone_model
from earwise.errors import EarwiseError
from earwise.timeline.timeline import FORMAT_SUFFIXES, Timeline

log = logging.getLogger(__name__)

Audio = Annotated[list[Path], Argument(help="Recordings, or folders of them.")]
Format = Annotated[
    str | None, Option(metavar="|".join(FORMAT_SUFFIXES), help="By default, as --out ends.")
]
Out = Annotated[Path | None, Option(help="A file, or a folder for several recordings.")]
Plot = Annotated[Path | None, Option(metavar="FILE.png", help="Draw the first minute.")]
Results = Iterator[Timeline | EarwiseError]


def label(
    audio: Audio,
    models: Models = None,
    phrases: Phrases = None,
    threshold: Threshold = None,
    format: Format = None,
    out: Out = None,
    ipa: Ipa = False,
    plot: Plot = None,
    channel: Channel = None,
    force: Force = False,
) -> None:
    """Give each recording's phones or keywords, or who speaks when."""
    from earwise.workflows.label import label_all, loaded_models

    def work(recordings: list[Path]) -> Results:
        return label_all(loaded_models(models or [], phrases or [], threshold), recordings, channel)

    _deliver(work, audio, format, out, ipa=ipa, plot=plot, channel=channel, force=force)


def align(
    audio: Audio,
    models: Models = None,
    text: Annotated[str | None, Option(help="What is said. By default, from a .txt file.")] = None,
    dictionary: Annotated[Path | None, Option(help="A word and its phones on each line.")] = None,
    tier: Annotated[str | None, Option(metavar="words|phones", help="Keep only this.")] = None,
    format: Format = None,
    out: Out = None,
    ipa: Ipa = False,
    plot: Plot = None,
    channel: Channel = None,
    force: Force = False,
) -> None:
    """Give the times of a transcript's words and phones in each recording."""
    from earwise.workflows.align import Aligner

    if tier not in (None, "words", "phones"):
        raise EarwiseError(f"There is no tier '{tier}'. Choose words or phones.")

    def work(recordings: list[Path]) -> Results:
        aligner = Aligner(phone_model(models), dictionary)
        for result in aligner.align_all(recordings, text, channel):
            if tier and isinstance(result, Timeline):
                result = replace(result, tiers={tier: result.tiers[tier]})
            yield result

    _deliver(work, audio, format, out, ipa=ipa, plot=plot, channel=channel, force=force)


def _deliver(
    work: Callable[[list[Path]], Results],
    audio: list[Path],
    format: str | None,
    out: Path | None,
    *,
    ipa: bool,
    plot: Path | None,
    channel: int | None,
    force: bool,
) -> None:
    from earwise.audio.find import find_recordings
    from earwise.workflows.outputs import plan_outputs

    recordings = find_recordings(audio)
    format, targets = plan_outputs(audio, recordings, out, format and format.lower(), force)
    if plot:
        if len(recordings) > 1:
            raise EarwiseError("A picture shows one recording. Give one, or leave out --plot.")
        draw = earwise.plot  # says now if the extra is missing
        from earwise.evaluation.picture import check_picture

        check_picture(plot, force)
    failures = printed = 0
    for number, result in enumerate(work(list(recordings))):
        if isinstance(result, EarwiseError):
            log.error("Error: %s", result)
            failures += 1
            continue
        timeline = result.in_ipa() if ipa else result
        written = result if format == "rhubarb" else timeline
        if targets:
            written.save(targets[number], format, force=force)
        else:
            text = written.render(format)
            repeats_header = printed and format == "table"
            sys.stdout.write(text.partition("\n")[2] if repeats_header else text)
            printed += 1
        if plot:
            draw(timeline, plot, channel=channel, force=force)
    if failures:
        raise Exit(1)
