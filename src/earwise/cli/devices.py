"""The commands for a voice device: recording its takes, and serving its wake words."""

import logging
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from earwise.cli.options import Channels, Input, Models, Phrases, Rate, Threshold
from earwise.errors import EarwiseError, require

log = logging.getLogger(__name__)


def record(
    folder: Annotated[Path, Argument(help="Named after the phrase or the person.")],
    takes: Annotated[int, Option(min=1, help="How many to add.")] = 20,
    input: Input = None,
    rate: Rate = None,
    channels: Channels = 1,
) -> None:
    """Record a wake word, a command or a person's voice, and check each take's level."""
    from earwise.audio.live import live_audio
    from earwise.workflows.record import record

    with live_audio(input, rate, channels) as audio, suppress(KeyboardInterrupt):
        for path in record(folder, takes, audio):
            print(path, flush=True)


def microphones() -> None:
    """List the microphones, with the numbers and names that --input takes."""
    from earwise.audio.live import microphones

    if not (found := microphones()):
        raise EarwiseError("No microphone was found. Connect one.")
    print(*(f"{number}\t{name}" for number, name in found.items()), sep="\n")


def serve(
    models: Models = None,
    phrases: Phrases = None,
    threshold: Threshold = None,
    uri: Annotated[str, Option(help="Where to listen.")] = "tcp://127.0.0.1:10400",
) -> None:
    """Serve wake words to Home Assistant, by the Wyoming protocol, until Ctrl-C."""
    require("wyoming", extra="serve", purpose="The server")
    import asyncio

    from earwise.workflows.label import loaded_models
    from earwise.workflows.serve import serve

    def announce(port: int) -> None:
        log.info("Serving on %s:%d. Ctrl-C stops.", uri.rpartition(":")[0], port)

    with suppress(KeyboardInterrupt):
        asyncio.run(serve(loaded_models(models or [], phrases or [], threshold), uri, announce))
