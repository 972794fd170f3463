"""Make the background that keywords are trained against. It must follow each new english.onnx.

    python tools/make_background.py DATA src/earwise/models/background.npz

DATA holds the public sets that docs/english-model.md names.
"""

import random
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from keyword_data import STEPS_AN_HOUR, Encoder, samples_of, speech
from torch.nn import functional

from earwise.corpora.sources import Recording
from earwise.timeline.segment import SILENCE
from earwise.training.disturbed import DisturbedCopy
from earwise.training.keywords.background import write_background
from earwise.training.surroundings import Surroundings
from earwise.units import SAMPLE_RATE

HOURS = {"Common Voice": 1.7, "LibriSpeech": 1.1}
ALONE_HOURS, DISTURBED_SHARE = 0.35, 0.3
KEPT_PAUSE_STEPS = 4


def main(data: Path, out: Path) -> None:
    encoder, chance = Encoder(), random.Random(0)
    surroundings = Surroundings(data / "noise/train", data / "rooms")

    def without_pauses(encoded: torch.Tensor) -> torch.Tensor:
        spoken = encoder.phone_scores(encoded).argmax(dim=1) != encoder.phones.index(SILENCE)
        reach = KEPT_PAUSE_STEPS
        return encoded[functional.max_pool1d(spoken[None].float(), 2 * reach + 1, 1, reach)[0] > 0]

    def sound(path: Path) -> np.ndarray:
        if chance.random() >= DISTURBED_SHARE:
            return samples_of(path)
        copy = DisturbedCopy(Recording(path), path.name, 0, surroundings)
        return np.concatenate(list(copy.blocks()))

    def said_alone(path: Path) -> torch.Tensor:
        """Snippets, slowly and between pauses, as a wake word is said."""
        whole = samples_of(path)
        snippets = np.array_split(whole, 1 + int(len(whole) / SAMPLE_RATE / chance.uniform(0.5, 1)))
        spaced = np.concatenate([np.pad(each, (SAMPLE_RATE * 3 // 4, 0)) for each in snippets])
        noise = surroundings.noise(len(spaced), np.random.default_rng(chance.getrandbits(32)))
        gain = whole.std() * 10 ** (-chance.uniform(10, 45) / 20)
        return encoder(np.float32(spaced + gain * noise), chance.uniform(1, 1.5))

    def gathered(paths: list[Path], hours: float, encode: Callable) -> list[torch.Tensor]:
        pieces, steps = [], 0
        while paths and steps < hours * STEPS_AN_HOUR:
            pieces.append(without_pauses(encode(paths.pop())))
            steps += len(pieces[-1])
        return pieces

    noises = sorted(data.glob("noise/train/*/*.ogg"))
    pieces = gathered(noises, 1, lambda path: encoder(samples_of(path)))
    for corpus, hours in HOURS.items():
        paths = speech(data, corpus, for_background=True)
        pieces += gathered(paths, hours, lambda path: encoder(sound(path)))
        pieces += gathered(paths, ALONE_HOURS / len(HOURS), said_alone)
    chance.shuffle(pieces)
    encoded = torch.cat(pieces)
    write_background(out, encoded, encoder.network)
    print(f"{len(encoded) / STEPS_AN_HOUR:.2f} hours in {out.stat().st_size / 1e6:.1f} MB.")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
