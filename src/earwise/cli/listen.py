"""`earwise listen`."""

import logging
import sys
from contextlib import nullcontext, suppress
from typing import Annotated, Literal

from typer import Argument, Option

from earwise.cli.options import Channel, Channels, Input, Ipa, Models, Phrases, Rate, Threshold
from earwise.errors import EarwiseError
from earwise.timeline.segment import Segment
from earwise.timeline.timeline import Timeline

log = logging.getLogger(__name__)


def listen(
    source: Annotated[str | None, Argument(metavar="[-]", help="The same as --input.")] = None,
    input: Input = None,
    models: Models = None,
    phrases: Phrases = None,
    threshold: Threshold = None,
    format: Annotated[
        Literal["table", "json"] | None, Option(help="By default, a live display on a terminal.")
    ] = None,
    ipa: Ipa = False,
    rate: Rate = None,
    channels: Channels = 1,
    channel: Channel = None,
) -> None:
    """Give phones, speakers or keywords as they come, until the input ends or Ctrl-C."""
    from earwise.audio.live import live_audio
    from earwise.cli.live_output import live_display, row_printer
    from earwise.runtime.stream import Stream
    from earwise.workflows.label import loaded_models, speaker_model

    if source and input:
        raise EarwiseError(f"Both {source} and {input} were given. Give one input.")
    loaded, name = loaded_models(models or [], phrases or [], threshold), source or input
    for model in loaded:
        if model.metadata.task == "phones" and not model.metadata.stepping:
            log.warning(
                f"{model.path} reads whole utterances, so its phones come up to "
                f"{model.metadata.look_ahead_seconds:g} s late. Train with --recipe streaming."
            )

    def timeline_of(tiers: dict[str, list[Segment]]) -> Timeline:
        timeline = Timeline("stdin" if name == "-" else "microphone", 0, tiers)
        return timeline.in_ipa() if ipa else timeline

    tiers = [model.metadata.task for model in loaded]
    live = format is None and sys.stdout.isatty()
    with live_audio(name, rate, channels) as audio:
        stream = Stream(loaded, audio.rate, channel, speaker_model(loaded))
        with live_display() if live else nullcontext(row_printer(format or "table", tiers)) as show:
            with suppress(KeyboardInterrupt):
                for chunk in audio.chunks:
                    show(timeline_of(stream.push_tiers(chunk)), chunk)
            show(timeline_of(stream.flush_tiers()), None)
