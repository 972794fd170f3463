"""`earwise listen`."""

import logging
import sys
from contextlib import nullcontext, suppress
from typing import Annotated, Literal

from typer import Argument, Option

from earwise.cli.options import Channel, Ipa, Models
from earwise.errors import EarwiseError
from earwise.timeline.segment import Segment
from earwise.timeline.timeline import Timeline

log = logging.getLogger(__name__)


def listen(
    source: Annotated[str | None, Argument(metavar="[-]", help="The same as --input.")] = None,
    input: Annotated[
        str | None, Option(metavar="MICROPHONE|-", help="A name or number; - reads 16-bit PCM.")
    ] = None,
    models: Models = None,
    format: Annotated[
        Literal["table", "json"] | None, Option(help="By default, a live display on a terminal.")
    ] = None,
    ipa: Ipa = False,
    rate: Annotated[int | None, Option(help="Of the input. 16000 for standard input.")] = None,
    channels: Annotated[int, Option(min=1, help="How many the input has.")] = 1,
    channel: Channel = None,
) -> None:
    """Give phones or speakers as they come, until the input ends or Ctrl-C."""
    from earwise.audio.live import microphone, standard_input
    from earwise.cli.live_output import live_display, row_printer
    from earwise.workflows.label import one_a_tier

    if source and input:
        raise EarwiseError(f"Both {source} and {input} were given. Give one input.")
    loaded, name = one_a_tier(models or []), source or input
    for model in loaded:
        if model.metadata.task == "phones" and not model.metadata.stepping:
            log.warning(
                f"{model.path} reads whole utterances, so its phones come up to "
                f"{model.metadata.look_ahead_seconds:g} s late. Train with --recipe streaming."
            )

    def timeline_of(tiers: dict[str, list[Segment]]) -> Timeline:
        timeline = Timeline("stdin" if name == "-" else "microphone", 0, tiers)
        return timeline.in_ipa() if ipa else timeline

    opened = standard_input(rate, channels) if name == "-" else microphone(name, rate, channels)
    live = format is None and sys.stdout.isatty()
    with opened as audio:
        streams = {m.metadata.task: m.stream(audio.rate, channel=channel) for m in loaded}
        with live_display() if live else nullcontext(row_printer(format or "table")) as show:
            with suppress(KeyboardInterrupt):
                for chunk in audio.chunks:
                    show(timeline_of({tier: s.push(chunk) for tier, s in streams.items()}), chunk)
            show(timeline_of({tier: s.flush() for tier, s in streams.items()}), None)
