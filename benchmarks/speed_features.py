"""Each feature that `speed.py` times: its command, the same through Python, and its peer.

Commands run in the folder of their inputs, and `../models` holds the models.
"""

import asyncio
import multiprocessing
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import peers

import earwise

PHRASE, CHUNK_SAMPLES, PORT, CLIENTS = "hey computer", 1_280, 10_478, 4
WORDS, PEOPLE = "../models/words", "../models/people.onnx"
Work = Callable[[], object]


class Feature(NamedTuple):
    audio: str | None
    """The folder whose length it is measured against."""
    command: str
    python: Callable[[], Work]
    """Imports and loads, and then gives the work to time."""
    peer: Callable[[], peers.Work] | None = None


def _on_files(folder: str, work: Callable[[Path], object]) -> Work:
    paths = sorted(Path(folder).rglob("*.flac"))
    return lambda: sum(1 for _ in map(work, paths))


def _call(name: str, *arguments: object, **options: object) -> Callable[[], Work]:
    def loaded() -> Work:
        function = getattr(earwise, name)
        return lambda: function(*arguments, **options)

    return loaded


def _features() -> Work:
    from earwise.corpora.phones import read_phones
    from earwise.networks.front_ends import FrontEnd, FrontEndSettings
    from earwise.training.feature_cache import cached_features

    corpus, front_end = read_phones("speech"), FrontEnd(FrontEndSettings(), "audio")
    sources = [utterance.source for utterance in corpus.utterances]
    return lambda: cached_features(corpus, sources, front_end, lambda done: None)


def _aligning(folder: str) -> Work:
    model = earwise.load()
    return _on_files(folder, lambda path: earwise.align(model, path))


def _chunks() -> np.ndarray:
    samples = np.memmap("sound.pcm", "<i2", "r")
    return np.asarray(samples[: len(samples) - len(samples) % CHUNK_SAMPLES]).reshape(
        -1, CHUNK_SAMPLES
    )


def _listening(model: earwise.Model) -> Work:
    stream = model.stream()
    return lambda: sum(len(stream.push(chunk)) for chunk in _chunks())


def send_sound() -> None:
    """Several clients share the sound, and send it as fast as the server takes it."""
    from wyoming.audio import AudioChunk, AudioStop
    from wyoming.client import AsyncTcpClient
    from wyoming.ping import Ping

    async def client(chunks: np.ndarray) -> None:
        async with AsyncTcpClient("127.0.0.1", PORT) as link:
            for chunk in chunks:
                await link.write_event(AudioChunk(16_000, 2, 1, chunk.tobytes()).event())
            await link.write_event(AudioStop().event())
            await link.write_event(Ping().event())
            while (await link.read_event()).type != "pong":
                pass

    async def clients() -> None:
        await asyncio.gather(*map(client, np.array_split(_chunks(), CLIENTS)))

    asyncio.run(clients())


def _serving() -> Work:
    from earwise.workflows.serve import serve

    model = earwise.phrases(PHRASE)

    async def served() -> None:
        ready = asyncio.Event()
        uri = f"tcp://127.0.0.1:{PORT}"
        server = asyncio.create_task(serve([model], uri, lambda port: ready.set()))
        await ready.wait()
        clients = multiprocessing.get_context("fork").Process(target=send_sound)
        clients.start()
        await asyncio.to_thread(clients.join)
        server.cancel()

    return lambda: asyncio.run(served())


def _runs() -> list[str]:
    """One on the small input, and ten on the large."""
    return [f"../models/run{number}" for number in range(1 if Path.cwd().name == "small" else 10)]


FEATURES = {
    "features": Feature(
        "speech",
        "train phones speech --init none --steps 1 --out out",
        _features,
        peers.kaldi_fbank,
    ),
    "train": Feature(
        "speech",
        "train phones speech --init none --epochs 2 --out out",
        _call("train", "phones", "speech", "out", init="none", epochs=2),
    ),
    "eval": Feature(
        "speech",
        "eval english speech",
        _call("evaluate", "english", "speech"),
        peers.pocketsphinx_phones,
    ),
    "predict, speakers": Feature(
        "speech",
        f"predict {PEOPLE} speech --out out",
        _call("predict", PEOPLE, "speech", "out"),
        peers.resemblyzer,
    ),
    "predict, keywords": Feature(
        "clips",
        f"predict {WORDS} clips --out out",
        _call("predict", WORDS, "clips", "out"),
        peers.micro_wake_word,
    ),
    "label": Feature(
        "speech",
        "label speech",
        lambda: _on_files("speech", earwise.load().label),
        peers.pocketsphinx_phones,
    ),
    "label, one file": Feature(
        "long", "label long", lambda: _on_files("long", earwise.load().label)
    ),
    "label, a phrase": Feature(
        "speech",
        f"label speech --phrase '{PHRASE}'",
        lambda: _on_files("speech", earwise.phrases(PHRASE).label),
        peers.micro_wake_word,
    ),
    "label, speakers": Feature(
        "speech",
        f"label speech --model {PEOPLE}",
        lambda: _on_files("speech", earwise.load(PEOPLE).label),
    ),
    "listen": Feature(
        "speech", "listen -", lambda: _listening(earwise.load()), peers.pocketsphinx_phones
    ),
    "listen, a phrase": Feature(
        "speech",
        f"listen - --phrase '{PHRASE}'",
        lambda: _listening(earwise.phrases(PHRASE)),
        peers.micro_wake_word,
    ),
    "align": Feature(
        "speech", "align speech", lambda: _aligning("speech"), peers.pocketsphinx_alignment
    ),
    "align, one file": Feature("long", "align long", lambda: _aligning("long")),
    "enroll": Feature(
        "speech",
        "enroll speech --out out.onnx",
        _call("enroll", "speech", "out.onnx"),
        peers.resemblyzer,
    ),
    "serve": Feature(
        "speech",
        f"serve --phrase '{PHRASE}' --uri tcp://127.0.0.1:{PORT}",
        _serving,
        peers.micro_wake_word,
    ),
    "inspect": Feature(
        "speech", "inspect speech", _call("inspect", "speech"), peers.decoding_alone
    ),
    "report": Feature(None, "report {runs} --out out", lambda: _call("report", _runs(), "out")()),
}


def command_of(feature: Feature) -> str:
    return feature.command.format(runs=" ".join(_runs()))
