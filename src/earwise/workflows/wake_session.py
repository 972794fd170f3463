"""What a Wyoming wake-word service answers to one client's events."""

import asyncio
import logging
from collections.abc import Sequence
from typing import Annotated, Literal

import msgspec
import numpy as np
from msgspec import Meta
from wyoming.event import Event
from wyoming.info import Attribution, Info, WakeModel, WakeProgram
from wyoming.ping import Pong
from wyoming.wake import Detection, NotDetected

from earwise import __version__
from earwise.audio.conform import MOST_CHANNELS
from earwise.errors import EarwiseError
from earwise.runtime.stream import Stream
from earwise.timeline.segment import UNKNOWN, Segment
from earwise.workflows.label import speaker_model
from earwise.workflows.model import Model

log = logging.getLogger(__name__)

# Sound is gathered this far, and the other clients get a turn after at most this much. Handing
# a live chunk to a thread would take longer than scoring it.
_LEAST_SECONDS, _MOST_SECONDS = 0.06, 0.5


class _Format(msgspec.Struct):
    rate: int
    width: Literal[1, 2, 3, 4]
    channels: Annotated[int, Meta(ge=1, le=MOST_CHANNELS)]
    timestamp: Annotated[float, Meta(ge=-1e18, le=1e18)] | None = None

    @property
    def kind(self) -> tuple[int, int, int]:
        return self.rate, self.width, self.channels


class _Detect(msgspec.Struct):
    names: list[str] | None = None


class WakeService:
    def __init__(self, models: Sequence[Model]) -> None:
        self.models = [model for model in models if model.metadata.task == "keywords"]
        self.voices = speaker_model(models)
        if not self.models or len(self.models) + bool(self.voices) < len(models):
            raise EarwiseError(
                "The server needs a --phrase or a keyword --model, and takes no phone model."
            )
        credit, described = Attribution("Earwise", ""), {}
        for model in self.models:
            languages = ["en"] * (model.spotting.method == "phones")
            for name in model.words:
                phrase = name.replace("_", " ")
                described[name] = WakeModel(name, credit, True, phrase, None, languages, phrase)
        about = "Wake words from recordings or typed phrases"
        models_served = list(described.values())
        self.info = Info(
            wake=[WakeProgram("earwise", credit, True, about, __version__, models_served)]
        )

    def listening_for(self, names: Sequence[str] | None) -> list[Model]:
        """A word that was not asked for must not hide one that was."""
        if not names:
            return self.models
        wanted = [model for model in self.models if set(names) & set(model.words)]
        if not wanted:
            log.warning("A client asked for %s, which is not served.", ascii(names)[:200])
        return [
            model.with_spotting(
                bars=[
                    bar if word in names else np.inf
                    for word, bar in zip(model.words, model.spotting.bars, strict=True)
                ]
            )
            if model.spotting.method == "phones"
            else model
            for model in wanted
        ]


class WakeSession:
    def __init__(self, service: WakeService) -> None:
        self._service = service
        self._names: list[str] | None = None
        self._stream: Stream | None = None
        self._kind, self._held = (0, 0, 0), bytearray()
        self._origin_ms: float | None = None
        self._has_detected = False

    @property
    def is_streaming(self) -> bool:
        return self._stream is not None

    async def replies_to(self, event: Event) -> list[Event]:
        """Events of other types are ignored, as the protocol asks."""
        match event.type:
            case "describe":
                return [self._service.info.event()]
            case "ping":
                return [Pong(_data(event, dict).get("text")).event()]
            case "detect":
                self._names, self._stream = _data(event, _Detect).names, None
            case "audio-start":
                self._origin_ms, self._stream = _data(event, _Format).timestamp, None
            case "audio-chunk":
                return await self._hear(_data(event, _Format), event.payload or b"")
            case "audio-stop":
                return await self._finish()
        return []

    async def _hear(self, format: _Format, sound: bytes) -> list[Event]:
        if self._stream is None:
            models = self._service.listening_for(self._names)
            self._stream = Stream(models, format.rate, voices=self._service.voices)
            self._kind, self._held, self._has_detected = format.kind, bytearray(), False
            self._origin_ms = self._origin_ms if format.timestamp is None else format.timestamp
        if format.kind != self._kind:
            raise EarwiseError("The sound changed its format. Send audio-start first.")
        self._held += sound
        return await self._work_through(_LEAST_SECONDS)

    async def _finish(self) -> list[Event]:
        replies = await self._work_through(0)
        if self._stream:
            replies += self._detections(self._stream.flush())
        replies += [NotDetected().event()] * (not self._has_detected)
        self._stream, self._origin_ms, self._has_detected = None, None, False
        return replies

    async def _work_through(self, least_seconds: float) -> list[Event]:
        (rate, width, channels), found = self._kind, []
        while self._stream and (frames := len(self._held) // (width * channels)):
            if frames < least_seconds * rate:
                break
            size = min(frames, round(_MOST_SECONDS * rate)) * width * channels
            samples = _samples(self._held[:size], width).reshape(-1, channels)
            del self._held[:size]
            found += self._stream.push(samples)
            if self._held:
                await asyncio.sleep(0)
        return self._detections(found)

    def _detections(self, events: list[Segment]) -> list[Event]:
        wanted = [event for event in events if not self._names or event.label in self._names]
        self._has_detected |= bool(wanted)
        return [
            Detection(
                event.label,
                round((self._origin_ms or 0) + 1000 * event.end),
                None if event.speaker == UNKNOWN else event.speaker,
            ).event()
            for event in wanted
        ]


def _data[Data](event: Event, kind: type[Data]) -> Data:
    try:
        return msgspec.convert(event.data or {}, kind)
    except msgspec.ValidationError as error:
        raise EarwiseError(f"The event {event.type} is wrong: {error}.") from error


def _samples(pcm: bytearray, width: int) -> np.ndarray:
    """Little-endian, and unsigned only where a sample is one byte."""
    wide = np.zeros((len(pcm) // width, 4), np.uint8)
    wide[:, 4 - width :] = np.frombuffer(pcm, np.uint8).reshape(-1, width) ^ (0x80 * (width == 1))
    return wide.view("<i4")
