"""A recording's spectrogram with its timeline below it."""

import math
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.lib.stride_tricks import sliding_window_view

from earwise.audio.decode import AudioFile
from earwise.errors import EarwiseError
from earwise.files import PathLike, printable, refuse_existing, replacing
from earwise.timeline.segment import SILENCE, Segment
from earwise.timeline.timeline import Timeline
from earwise.units import SAMPLE_RATE, Floats, Seconds

_MOST_SECONDS, _ROW_SECONDS = 60, 5
_ENDINGS = ".png", ".svg", ".pdf"
_WINDOW_SAMPLES, _HOP_SAMPLES = 192, 48
_RANGE_DECIBELS = 60
_TIER_KILOHERTZ = 1.6  # each tier is drawn as a band of this height, below 0 Hz
_TOP_KILOHERTZ = SAMPLE_RATE / 2000


def check_picture(out: Path, force: bool) -> None:
    if out.suffix.lower() not in _ENDINGS:
        raise EarwiseError(f"{out}: not a picture's name. End it with {' or '.join(_ENDINGS)}.")
    refuse_existing(out, force)


def plot(
    timeline: Timeline, out: PathLike, *, channel: int | None = None, force: bool = False
) -> Path:
    """Draw the first minute of the file that `timeline` was made from."""
    out = Path(out)
    check_picture(out, force)
    if not timeline.file:
        raise EarwiseError("This timeline was made from an array. Label a file to plot it.")
    samples = AudioFile(Path(timeline.file), channel).excerpt(0, _MOST_SECONDS * SAMPLE_RATE)
    seconds, levels = len(samples) / SAMPLE_RATE, _decibels(samples)
    rows = math.ceil(seconds / _ROW_SECONDS)
    figure = Figure(figsize=(14, 0.4 + rows * (2.2 + 0.4 * len(timeline.tiers))), layout="tight")
    part = f" (the first {_MOST_SECONDS} s)" if timeline.duration > _MOST_SECONDS else ""
    figure.suptitle(printable(Path(timeline.file).name) + part, parse_math=False)
    for row, axes in enumerate(figure.subplots(rows, squeeze=False)[:, 0]):
        start, end = seconds * row / rows, seconds * (row + 1) / rows
        axes.imshow(
            levels[:, levels.shape[1] * row // rows : levels.shape[1] * (row + 1) // rows],
            cmap="gray_r",
            vmin=-_RANGE_DECIBELS,
            vmax=0,
            aspect="auto",
            origin="lower",
            extent=(start, end, 0, _TOP_KILOHERTZ),
        )
        for number, segments in enumerate(reversed(timeline.tiers.values())):
            _draw_tier(axes, segments, number, start, end)
        axes.set(xlim=(start, end), ylim=(-_TIER_KILOHERTZ * len(timeline.tiers), _TOP_KILOHERTZ))
        axes.set(ylabel="kHz", yticks=[0, 2, 4, 6, 8], xlabel="Seconds" * (row == rows - 1))
    with replacing(out) as scratch:
        figure.savefig(scratch, format=out.suffix[1:].lower())
    return out


def _decibels(samples: Floats) -> Floats:
    """(frequencies, frames), below the loudest. Differencing lifts the weak upper formants."""
    padded = np.pad(np.diff(samples), _WINDOW_SAMPLES // 2)
    frames = sliding_window_view(padded, _WINDOW_SAMPLES)[::_HOP_SAMPLES]
    sizes = np.abs(np.fft.rfft(frames * np.hanning(_WINDOW_SAMPLES))).T + 1e-12
    levels: Floats = 20 * np.log10(sizes / max(sizes.max(), 1e-6), dtype=np.float32)
    return levels


def _draw_tier(
    axes: Axes, segments: list[Segment], number: int, start: Seconds, end: Seconds
) -> None:
    top, bottom = -_TIER_KILOHERTZ * number, -_TIER_KILOHERTZ * (number + 1)
    shown = [s for s in segments if s.end > start and s.start < end]
    edges = sorted({time for s in shown for time in (s.start, s.end)})
    axes.axhline(top, color="black", linewidth=0.6)
    axes.vlines(edges, bottom, top if number else _TOP_KILOHERTZ, color="#1f6feb", linewidth=0.6)
    for segment in shown:
        axes.text(
            (max(start, segment.start) + min(end, segment.end)) / 2,
            (top + bottom) / 2,
            segment.label,
            color="grey" if segment.label == SILENCE else "black",
            fontsize=9,
            ha="center",
            va="center",
            parse_math=False,
            in_layout=False,
        )
