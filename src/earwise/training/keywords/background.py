"""The built-in encoder's outputs for hours of other speech, which teach "not the phrase".

They are stored as whole numbers along their principal axes, at about 22 bytes a step.
"""

import hashlib
import lzma
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from earwise.networks.conv_stack import ConvStack
from earwise.runtime.built_in import BACKGROUND
from earwise.training.hardware import sent

_GRID = 1.15
_HELD_OUT_SHARE, _BLOCK_STEPS = 0.25, 20_000
_PACKING = [{"id": lzma.FILTER_LZMA2, "lc": 4, "pb": 0, "dict_size": 1 << 16, "nice_len": 273}]


class Background(NamedTuple):
    train: Tensor
    """(steps, width)"""
    held_out: Tensor
    mean: Tensor
    axes: Tensor
    """Each as long as a unit of the grid."""

    def rounded(self, encoded: Tensor) -> Tensor:
        """As these were. A network would otherwise learn that rounding means "not the phrase"."""
        mean, axes = (sent(each, encoded.device) for each in (self.mean, self.axes))
        return ((encoded - mean) @ (axes.T / axes[0].square().sum())).round() @ axes + mean


def write_background(path: Path, encoded: Tensor, encoder: ConvStack) -> None:
    """The last quarter is held out of training, for the threshold."""
    mean = encoded.float().mean(dim=0)
    axes = torch.linalg.eigh(torch.cov(encoded[::5].float().T)).eigenvectors.T
    grid = (axes @ (encoded.float() - mean).T / _GRID).round().to(torch.int8)
    packed = lzma.compress(grid.numpy().tobytes(), filters=_PACKING)
    np.savez(
        path,
        grid=np.frombuffer(packed, np.uint8),
        axes=(_GRID * axes).numpy(),
        mean=mean.numpy(),
        encoder=_digest(encoder),
    )


def suits(encoder: ConvStack) -> bool:
    with np.load(BACKGROUND, allow_pickle=False) as stored:
        return str(stored["encoder"]) == _digest(encoder)


@cache
def read_background() -> Background:
    with np.load(BACKGROUND, allow_pickle=False) as stored:
        axes, mean = torch.from_numpy(stored["axes"]), torch.from_numpy(stored["mean"])
        grid = torch.frombuffer(bytearray(lzma.decompress(stored["grid"].data)), dtype=torch.int8)
    blocks = grid.view(len(axes), -1).split(_BLOCK_STEPS, dim=1)
    encoded = torch.cat([torch.addmm(mean, block.T.float(), axes).half() for block in blocks])
    cut = round((1 - _HELD_OUT_SHARE) * len(encoded))
    return Background(encoded[:cut], encoded[cut:], mean, axes)


def _digest(encoder: ConvStack) -> str:
    weights = torch.cat([weight.detach().flatten() for weight in encoder.stem.parameters()])
    return hashlib.sha256(weights.cpu().numpy().tobytes()).hexdigest()
