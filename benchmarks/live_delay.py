"""How late phones and keywords come, and the server under 50 live streams.

    python benchmarks/live_delay.py MODEL CLIPS SPEECH

MODEL is a wake word's, CLIPS holds quiet recordings of it, and SPEECH other speech. POSIX only.
"""

import asyncio
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from wyoming.audio import AudioChunk, AudioStart
from wyoming.client import AsyncTcpClient

import earwise
from earwise.audio.decode import AudioFile
from earwise.audio.find import find_recordings

CHUNK, RATE, CLIENTS, PORT = 1_280, 16_000, 50, 10_477


def pcm_of(path: Path) -> np.ndarray:
    return (np.concatenate(list(AudioFile(path))).clip(-1, 1) * 32_767).astype("<i2")


def chunks_of(pcm: np.ndarray) -> list[np.ndarray]:
    return np.split(pcm, range(CHUNK, len(pcm), CHUNK))


def show_phone_delays(clips: list[np.ndarray]) -> None:
    model = earwise.load()
    delays = [
        count * CHUNK / RATE - segment.end
        for pcm, stream in ((pcm, model.stream()) for pcm in clips)
        for count, chunk in enumerate(chunks_of(pcm), 1)
        for segment in stream.push(chunk)
    ]
    median, worst = np.percentile(delays, [50, 99])
    print(f"A phone comes {median:.2f} s after its end; 99% within {worst:.2f} s.")


def show_delays(model: earwise.Model, clips: list[np.ndarray], name: str) -> None:
    """From the end of the phrase, as the aligner places it, to the chunk that gives its event."""
    delays = []
    for pcm in clips:
        try:
            end = earwise.align("english", pcm, model.words[0]).tiers["words"][-1].end
        except earwise.EarwiseError:
            continue
        stream = model.stream()
        given = (n for n, chunk in enumerate(chunks_of(pcm), 1) if stream.push(chunk))
        delays += [1000 * (count * CHUNK / RATE - end) for count in given][:1]
    print(
        f"{name}: {len(delays)} events, median {np.median(delays):.0f} ms, most {max(delays):.0f}"
    )


async def client(sound: np.ndarray, number: int, settled: list[int], lags: list[float]) -> None:
    """`settled` holds the number of the chunk that gives each event."""
    await asyncio.sleep(number / CLIENTS)
    async with AsyncTcpClient("127.0.0.1", PORT) as link:
        start = time.perf_counter()

        async def receive() -> None:
            for chunk in settled:
                await link.read_event()
                lags.append(time.perf_counter() - start - chunk * CHUNK / RATE)

        receiving = asyncio.create_task(receive())
        await link.write_event(AudioStart(RATE, 2, 1).event())
        for count, chunk in enumerate(chunks_of(sound)):
            await asyncio.sleep(start + count * CHUNK / RATE - time.perf_counter())
            await link.write_event(AudioChunk(RATE, 2, 1, chunk.tobytes()).event())
        await asyncio.wait_for(receiving, 10)


async def show_server(path: str, sound: np.ndarray) -> None:
    stream, lags = earwise.load(path).stream(), []
    settled = [n for n, chunk in enumerate(chunks_of(sound)) for _ in stream.push(chunk)]
    command = [sys.executable, "-m", "earwise", "serve", "--model", path]
    with subprocess.Popen([*command, "--uri", f"tcp://127.0.0.1:{PORT}"], stderr=-1) as server:
        server.stderr.readline()
        await asyncio.gather(*(client(sound, n, settled, lags) for n in range(CLIENTS)))
        server.terminate()
        usage = os.wait4(server.pid, 0)[2]
    cores = (usage.ru_utime + usage.ru_stime) / (len(sound) / RATE)
    print(
        f"{CLIENTS} streams: {len(lags)} events, at most {1000 * max(lags):.0f} ms after their "
        f"chunk; {cores:.2f} of a core, {usage.ru_maxrss / 1000:.0f} MB"
    )


def main(path: str, clips_folder: str, speech: str) -> None:
    model = earwise.load(path)
    clips = [np.pad(pcm_of(each), (0, RATE)) for each in find_recordings([clips_folder])]
    show_phone_delays(list(map(pcm_of, list(find_recordings([speech]))[::20])))
    show_delays(model, clips, "trained")
    show_delays(earwise.phrases(*model.words), clips, "typed")
    asyncio.run(show_server(path, np.concatenate(clips)[: 20 * RATE]))


if __name__ == "__main__":
    main(*sys.argv[1:])
