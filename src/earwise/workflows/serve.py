"""A Wyoming wake-word server, as Home Assistant uses. Each connection has its own state."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import cast
from urllib.parse import urlsplit

from wyoming.error import Error
from wyoming.event import Event, async_read_event, async_write_event

from earwise.errors import EarwiseError
from earwise.workflows.model import Model
from earwise.workflows.wake_session import WakeService, WakeSession

log = logging.getLogger(__name__)

_MOST_PART_BYTES, _MOST_CLIENTS = 1 << 20, 500
# A satellite may hold its stream open and say nothing for long; others have no reason to.
_IDLE_SECONDS, _STREAMING_IDLE_SECONDS, _WRITE_SECONDS = 60, 3_600, 30
_LOOPBACK = "127.0.0.1", "::1", "localhost"


class _BoundedReader:
    """`wyoming` would read a part of whatever length a header claims."""

    def __init__(self, reader: asyncio.StreamReader) -> None:
        self.readline, self._reader = reader.readline, reader

    async def readexactly(self, count: int) -> bytes:
        if count > _MOST_PART_BYTES:
            raise EarwiseError(f"An event has {count} bytes. Send at most {_MOST_PART_BYTES}.")
        return await self._reader.readexactly(count)


async def serve(
    models: Sequence[Model], uri: str, on_ready: Callable[[int], None] = lambda port: None
) -> None:
    """Until it is cancelled."""
    host, port = _address(uri)
    clients: set[asyncio.StreamWriter] = set()
    try:
        server = await asyncio.start_server(
            partial(_client, WakeService(models), clients), host, port
        )
    except OSError as error:
        raise EarwiseError(f"{uri}: cannot be used ({error}). Choose another --uri.") from error
    if host not in _LOOPBACK:
        log.warning("Wyoming has no passwords or encryption. Serve only on a network you trust.")
    on_ready(server.sockets[0].getsockname()[1])
    try:
        await asyncio.Future()
    finally:
        server.close()
        for writer in clients:
            writer.transport.abort()


def _address(uri: str) -> tuple[str, int]:
    with suppress(ValueError):
        parts = urlsplit(uri)
        if parts.scheme == "tcp" and parts.hostname and parts.port is not None:
            return parts.hostname, parts.port
    raise EarwiseError(f"--uri {uri}: is no address. Write as in tcp://127.0.0.1:10400.")


async def _client(
    service: WakeService,
    clients: set[asyncio.StreamWriter],
    reader: asyncio.StreamReader,
    writer: asyncio.StreamWriter,
) -> None:
    async def send(event: Event) -> None:
        async with asyncio.timeout(_WRITE_SECONDS):
            await async_write_event(event, writer)

    session, bounded = WakeSession(service), cast(asyncio.StreamReader, _BoundedReader(reader))
    clients.add(writer)
    try:
        if len(clients) > _MOST_CLIENTS:
            raise EarwiseError(f"{_MOST_CLIENTS} clients are connected, which is the limit.")
        while event := await _next_event(bounded, session.is_streaming):
            for reply in await session.replies_to(event):
                await send(reply)
            await asyncio.sleep(0)  # reading what is buffered never yields to the others
    except EarwiseError as error:
        log.warning("Dropped %s: %s", writer.get_extra_info("peername"), error)
        with suppress(OSError):
            await send(Error(str(error)).event())
    except OSError, EOFError, asyncio.CancelledError:  # it stalled or left, or the server ends
        pass
    finally:
        clients.discard(writer)
        writer.close()
        if writer.transport.get_write_buffer_size():  # closing would wait for it to be read
            writer.transport.abort()


async def _next_event(reader: asyncio.StreamReader, is_streaming: bool) -> Event | None:
    try:
        async with asyncio.timeout(_STREAMING_IDLE_SECONDS if is_streaming else _IDLE_SECONDS):
            return await async_read_event(reader)
    except (TypeError, LookupError, AttributeError, RecursionError) as error:
        raise EarwiseError("A line is JSON, but no Wyoming event.") from error
