import asyncio
import json

import numpy as np
import pytest
import soundfile
import soxr
from support import DEMO
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.client import AsyncTcpClient
from wyoming.info import Describe, Info
from wyoming.wake import Detect, Detection

import earwise
from earwise.workflows.serve import serve

SOUND = soundfile.read(DEMO / "test/slt/slt-test-01.opus", dtype="int16")[0]
PHRASES = "purple doctor", "lazy bathtub"


def with_server(talk):
    async def main():
        ready = asyncio.Future()
        models = [earwise.phrases(*PHRASES)]
        server = asyncio.create_task(serve(models, "tcp://127.0.0.1:0", ready.set_result))
        try:
            return await asyncio.wait_for(talk(await ready), 60)
        finally:
            server.cancel()

    return asyncio.run(main())


async def replies(client, pcm, names=None, form=(16_000, 2, 1), size=2_047):
    await client.write_event(Detect(names).event())
    await client.write_event(AudioStart(*form).event())
    for start in range(0, len(pcm), size):
        await client.write_event(AudioChunk(*form, pcm[start : start + size]).event())
    await client.write_event(AudioStop().event())
    await client.write_event(Describe().event())  # its answer marks the end
    events = []
    while not Info.is_type((event := await client.read_event()).type):
        events.append(event)
    return events, Info.from_event(event)


async def heard(port, *arguments):
    async with AsyncTcpClient("127.0.0.1", port) as client:
        events, _ = await replies(client, *arguments)
    return [Detection.from_event(e).name or e.type for e in events]


def test_a_client_hears_what_label_finds_again_and_again():
    found = earwise.phrases(*PHRASES).label(SOUND).tiers["keywords"]

    async def talk(port):
        async with AsyncTcpClient("127.0.0.1", port) as client:
            for _ in range(2):
                events, info = await replies(client, SOUND.tobytes())
                detections = [(e.name, e.timestamp) for e in map(Detection.from_event, events)]
                assert detections == [(event.label, round(1000 * event.end)) for event in found]
            (event,), _ = await replies(client, bytes(32_000))
        assert event.type == "not-detected"
        return info

    assert tuple(model.name for model in with_server(talk).wake[0].models) == PHRASES


def test_each_client_has_its_own_words_and_format():
    wide = (soxr.resample(SOUND / 32_768, 16_000, 48_000) * 2**30).astype("<i4").repeat(2)
    narrow = (SOUND // 256 + 128).astype(np.uint8)

    async def talk(port):
        return await asyncio.gather(
            heard(port, SOUND.tobytes(), [PHRASES[1]]),
            heard(port, SOUND.tobytes(), ["another"]),
            heard(port, wide.tobytes(), None, (48_000, 4, 2), 100_001),
            heard(port, narrow.tobytes(), [PHRASES[0]], (16_000, 1, 1)),
        )

    assert with_server(talk) == [[PHRASES[1]], ["not-detected"], [*PHRASES], [PHRASES[0]]]


def test_bad_clients_are_dropped_and_harm_no_other(caplog):
    def line(**fields):
        return json.dumps(fields).encode() + b"\n"

    refused = [
        b"[1]\n",
        b"[" * 30_000 + b"]" * 30_000 + b"\n",
        line(type="audio-chunk", payload_length=1 << 40),
        line(type="audio-chunk", data={"rate": 1, "width": 2, "channels": 1}),
        line(type="audio-start", data={"rate": 16_000, "width": 0, "channels": 1}),
        line(type="detect", data={"names": 7}),
    ]

    async def answer(port, content):
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        writer.write(content)
        text = await reader.read()
        writer.close()
        return text

    async def talk(port):
        stalled = [await asyncio.open_connection("127.0.0.1", port) for _ in range(2)]
        for _, writer in stalled:
            writer.write(line(type="audio-chunk", payload_length=99) + b"half")
        good = asyncio.create_task(heard(port, SOUND.tobytes()))
        stalled[0][1].transport.abort()
        for content in refused:
            assert (await answer(port, content)).startswith(b'{"type": "error"')
        assert await answer(port, b"\xff\x00 nonsense\n") == b""
        names = await good
        stalled[1][1].close()
        return names

    assert with_server(talk) == [*PHRASES]
    assert not [record for record in caplog.records if record.name == "asyncio"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [([], "needs a --phrase"), (["--phrase", "hey robot", "--uri", "10400"], "is no address")],
)
def test_a_server_that_cannot_start_says_why(cli, options, cause):
    finished = cli("serve", *options)
    assert finished.code == 1 and cause in finished.err
