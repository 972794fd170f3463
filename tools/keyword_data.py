"""What the tools for keywords share: the public speech, and the built-in encoder in PyTorch."""

import random
import zlib
from pathlib import Path

import numpy as np
import torch

import earwise
from earwise.audio.decode import AudioFile
from earwise.networks.causal_conv import CausalConv
from earwise.networks.front_ends import LiveLogMel
from earwise.training.export import read_weights
from earwise.training.hardware import autocast, fastest_precision
from earwise.training.recipe import recipe_of

STEPS_AN_HOUR = 120_000
PATTERNS = {
    "Common Voice": ["extra/common-voice-13/clips/*.mp3"],
    "LibriSpeech": ["read-speech/train/**/*.flac", "extra/librispeech-*/**/*.flac"],
}


def speech(data: Path, corpus: str, *, for_background: bool) -> list[Path]:
    """Shuffled. A third is for the background, and the rest for calibration."""
    named = {path.name: path for each in PATTERNS[corpus] for path in sorted(data.glob(each))}
    paths = [p for n, p in named.items() if (zlib.crc32(n.encode()) % 3 == 0) == for_background]
    random.Random(0).shuffle(paths)
    return paths


def samples_of(path: Path) -> np.ndarray:
    return np.concatenate(list(AudioFile(path)))


class Encoder:
    def __init__(self) -> None:
        english = earwise.load()
        recipe, self.phones = recipe_of(english.metadata.recipe, "english"), english.labels
        network = recipe.built(recipe.front_end.bands, len(self.phones))
        assert isinstance(network, CausalConv)
        network.load_state_dict(read_weights(english.path))
        self.network, self._front_end = network.requires_grad_(False), LiveLogMel(len(network.mean))
        self._precision = fastest_precision(torch.device("cpu"))

    def __call__(self, samples: np.ndarray, slowing: float = 1.0) -> torch.Tensor:
        features = self._front_end(torch.from_numpy(np.pad(samples, (0, 2_400), "reflect")))
        features = features[torch.arange(0, len(features) - 1, 1 / slowing).long()]
        with autocast(features.device, self._precision):
            whole_steps = features[None, : len(features) - len(features) % self.network.stride]
            return self.network.encoded(whole_steps)[0].half()

    def phone_scores(self, encoded: torch.Tensor) -> torch.Tensor:
        """For the middle frame of each step."""
        logits = self.network.head(encoded.float()).view(len(encoded), -1, len(self.phones))
        return logits[:, self.network.stride // 2].log_softmax(dim=1)
