"""Keyword spotting on one core beside its peers, its delay, and the server under 50 live streams.

    python benchmarks/keyword_speed.py MODEL CLIPS SPEECH

MODEL is a wake word's, CLIPS holds quiet recordings of it, and SPEECH other speech. It needs
pymicro-wakeword, pyopen-wakeword and pocketsphinx. Linux only, for pinning to a core.
"""

import asyncio
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pocketsphinx
import pymicro_wakeword as micro
import pyopen_wakeword as open_wake
from wyoming.audio import AudioChunk, AudioStart
from wyoming.client import AsyncTcpClient

import earwise
from earwise.audio.decode import AudioFile
from earwise.workflows.outputs import find_recordings

CHUNK, RATE, CLIENTS, PORT = 1_280, 16_000, 50, 10_477
TYPED = "hey computer", "okay robot", "turn on the lights", "good morning"


def pcm_of(path: Path) -> np.ndarray:
    return (np.concatenate(list(AudioFile(path))).clip(-1, 1) * 32_767).astype("<i2")


def chunks_of(pcm: np.ndarray) -> list[np.ndarray]:
    return np.split(pcm, range(CHUNK, len(pcm), CHUNK))


def speed(work: Callable[[np.ndarray], object], pieces: list[np.ndarray]) -> str:
    start = time.perf_counter()
    for piece in pieces:
        work(piece)
    return f"{sum(map(len, pieces)) / RATE / (time.perf_counter() - start):.0f}x"


def show_speeds(path: str, files: list[Path]) -> None:
    clips = list(map(pcm_of, files))
    whole = np.concatenate(clips)
    chunks = chunks_of(whole[: 300 * RATE])
    models = {"one typed": earwise.phrases(TYPED[0]), "four typed": earwise.phrases(*TYPED)}
    for name, model in {"trained": earwise.load(path), **models}.items():
        figures = (speed(model.label, each) for each in (clips, [whole]))
        print(
            name,
            "files {}, one long {}, chunks".format(*figures),
            speed(model.stream().push, chunks),
        )
    start = time.perf_counter()
    command = [sys.executable, "-m", "earwise", "label", *files, "--model", path]
    subprocess.run(command, check=True, capture_output=True)
    print(f"the command, on the files: {len(whole) / RATE / (time.perf_counter() - start):.0f}x")

    small, mels = micro.MicroWakeWord.from_builtin(micro.Model.ALEXA), micro.MicroWakeWordFeatures()
    large = open_wake.OpenWakeWord.from_builtin(open_wake.Model.ALEXA)
    embeddings = open_wake.OpenWakeWordFeatures.from_builtin()
    sphinx = pocketsphinx.Decoder(keyphrase=TYPED[0], lm=None, loglevel="FATAL")
    sphinx.start_utt()

    def micro_wake(pcm: np.ndarray) -> object:
        return list(map(small.process_streaming, mels.process_streaming(pcm.tobytes())))

    def open_wake_word(pcm: np.ndarray) -> object:
        return [[*large.process_streaming(e)] for e in embeddings.process_streaming(pcm.tobytes())]

    print(f"microWakeWord files {speed(micro_wake, clips)}, chunks {speed(micro_wake, chunks)}")
    print("openWakeWord chunks", speed(open_wake_word, chunks[:600]))
    print("pocketsphinx chunks", speed(lambda pcm: sphinx.process_raw(pcm.tobytes()), chunks[:600]))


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
    model, cores = earwise.load(path), os.sched_getaffinity(0)
    clips = [np.pad(pcm_of(each), (0, RATE)) for each in find_recordings([clips_folder])]
    os.sched_setaffinity(0, {min(cores)})
    show_speeds(path, sorted(Path(speech).rglob("*.flac"))[::20])
    os.sched_setaffinity(0, cores)
    show_delays(model, clips, "trained")
    show_delays(earwise.phrases(*model.words), clips, "typed")
    asyncio.run(show_server(path, np.concatenate(clips)[: 20 * RATE]))


if __name__ == "__main__":
    main(*sys.argv[1:])
