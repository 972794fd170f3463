import tracemalloc

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from earwise import EarwiseError
from earwise.audio.conform import Conformer
from earwise.audio.decode import AudioFile
from earwise.audio.windows import WINDOW_SAMPLES, windows


@pytest.mark.parametrize("rate", [8_000, 16_000, 44_100, 48_000])
def test_a_tone_keeps_its_pitch_and_timing_at_any_rate(tmp_path, rate):
    def tone(rate):
        return 0.5 * np.sin(2 * np.pi * 440 * np.arange(rate) / rate)

    soundfile.write(tmp_path / "a.wav", np.stack([tone(rate), 0 * tone(rate)], 1), rate, "FLOAT")
    for channel, gain in {None: 0.5, 1: 1, 2: 0}.items():
        audio = AudioFile(tmp_path / "a.wav", channel)
        samples = np.concatenate(list(audio))
        assert audio.duration == 1
        np.testing.assert_allclose(samples[200:-200], gain * tone(16_000)[200:-200], atol=1e-3)


@pytest.mark.parametrize(
    ("samples", "cause"),
    [
        (np.array([0, np.nan]), "NaN"),
        (np.array([0, 9_000.0]), "32768"),
        (np.array([1, 2]), "int64"),
        (np.zeros((2, 16_000)), r"\(samples, channels\)"),
    ],
)
def test_wrong_arrays_are_explained(samples, cause):
    with pytest.raises(EarwiseError, match=cause):
        Conformer(16_000).push(samples)


@given(st.integers(400, 1_500_000), st.lists(st.integers(0, 1_500_000), max_size=5))
def test_kept_frames_tile_the_recording_for_any_chunking(length, cuts):
    positions = np.arange(length, dtype=np.float32)
    starts = []
    for window in windows(np.split(positions, sorted(cuts))):
        assert len(window.samples) < WINDOW_SAMPLES + 160
        starts += window.samples[: len(window.samples) - 399 : 160][window.kept_frames].tolist()
    assert starts == list(range(0, length - 399, 160))


def test_a_short_clip_takes_memory_for_its_own_length(tmp_path):
    soundfile.write(path := tmp_path / "clip.wav", np.zeros(16_000), 16_000)
    tracemalloc.start()
    try:
        assert sum(map(len, AudioFile(path))) == 16_000
        assert tracemalloc.get_traced_memory()[1] < 8 * 4 * 16_000
    finally:
        tracemalloc.stop()
