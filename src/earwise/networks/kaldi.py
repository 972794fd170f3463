"""Kaldi's mel filter bank and cepstra, at its default options with no dither."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from earwise.units import FRAME_SAMPLES, HOP_SAMPLES, SAMPLE_RATE

_FFT_SIZE = 512
_PREEMPHASIS = 0.97
_LOWEST_HZ = 20.0
_LIFTER = 22
LEAST_POWER = torch.finfo(torch.float32).eps


class MelPower(nn.Module):
    """(samples,) to (frames, bands).

    The Fourier transform is a matrix product, which every ONNX runtime does quickly. The window
    is symmetric, so folding each frame in two halves that work.
    """

    cosines: Tensor
    sines: Tensor
    filters: Tensor

    def __init__(self, bands: int) -> None:
        super().__init__()
        # The window is 0 at both ends, so a frame's first and last samples drop out.
        places = torch.arange(1, FRAME_SAMPLES // 2, dtype=torch.float64)[:, None]
        povey = (0.5 - 0.5 * torch.cos(2 * math.pi * places / (FRAME_SAMPLES - 1))) ** 0.85
        cycles = torch.arange(_FFT_SIZE // 2, dtype=torch.float64) / _FFT_SIZE
        angles = 2 * math.pi * cycles * (places - (FRAME_SAMPLES - 1) / 2)
        self.register_buffer("cosines", (povey * angles.cos()).float())
        self.register_buffer("sines", (povey * angles.sin()).float())
        self.register_buffer("filters", _triangles(cycles * SAMPLE_RATE, bands).float())

    def forward(self, samples: Tensor) -> Tensor:
        overhang = FRAME_SAMPLES - 2 * HOP_SAMPLES
        padded = functional.pad(samples, (0, HOP_SAMPLES - overhang))
        hops = padded[: padded.shape[0] // HOP_SAMPLES * HOP_SAMPLES].reshape(-1, HOP_SAMPLES)
        frames = torch.cat([hops[:-2], hops[1:-1], hops[2:, :overhang]], dim=1)
        frames = frames - frames.mean(dim=1, keepdim=True)
        frames = torch.sub(frames[:, 1:-1], frames[:, :-2], alpha=_PREEMPHASIS)
        half = FRAME_SAMPLES // 2 - 1
        early, late = frames[:, :half], frames[:, half:].flip(1)
        real, imaginary = (early + late) @ self.cosines, (early - late) @ self.sines
        return (real * real + imaginary * imaginary) @ self.filters


def _triangles(bins_hz: Tensor, bands: int) -> Tensor:
    mels = torch.log1p(bins_hz / 700)[:, None]
    low, high = math.log1p(_LOWEST_HZ / 700), math.log1p(SAMPLE_RATE / 2 / 700)
    centres = torch.linspace(low, high, bands + 2, dtype=torch.float64)[1:-1]
    return (1 - (mels - centres).abs() * (bands + 1) / (high - low)).clamp(min=0)


def cosine_basis(bands: int, coefficients: int) -> Tensor:
    """The orthonormal DCT-II, as a (bands, coefficients) matrix."""
    basis = torch.cos(
        math.pi / bands * (torch.arange(bands)[:, None] + 0.5) * torch.arange(coefficients)
    )
    return functional.normalize(basis, dim=0)


def cepstral_matrix(bands: int, coefficients: int) -> Tensor:
    lifter = 1 + _LIFTER / 2 * torch.sin(math.pi * torch.arange(coefficients) / _LIFTER)
    return cosine_basis(bands, coefficients) * lifter
