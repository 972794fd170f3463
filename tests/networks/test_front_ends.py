import kaldi_native_fbank as kaldi
import numpy as np
import pytest
import soundfile
import torch
from support import OUTSIDE, needs_outside_files

import earwise
from earwise.networks.front_ends import Libriphone, LogMel, Mfcc


def kaldi_features(samples, bands, coefficients=None):
    options = kaldi.MfccOptions() if coefficients else kaldi.FbankOptions()
    options.frame_opts.dither = 0
    options.mel_opts.num_bins = bands
    if coefficients:
        options.num_ceps, options.use_energy = coefficients, False
    online = (kaldi.OnlineMfcc if coefficients else kaldi.OnlineFbank)(options)
    online.accept_waveform(16_000, samples)
    online.input_finished()
    return np.stack([online.get_frame(i) for i in range(online.num_frames_ready)])


@pytest.mark.parametrize("length", [400, 559, 560, 30_000])
@pytest.mark.parametrize("bands", [23, 40, 80])
def test_log_mel_is_kaldis(speech, bands, length):
    samples = speech[8_000:][:length] + np.float32(0.01)
    ours = LogMel(bands, normalise=False)(torch.from_numpy(samples))
    np.testing.assert_allclose(ours, kaldi_features(samples, bands), atol=3e-3)


@pytest.mark.parametrize(("bands", "coefficients"), [(23, 13), (40, 28)])
def test_mfcc_is_kaldis(speech, bands, coefficients):
    ours = Mfcc(bands, coefficients, normalise=False)(torch.from_numpy(speech))
    np.testing.assert_allclose(ours, kaldi_features(speech, bands, coefficients), atol=1e-2)


@pytest.mark.parametrize("front_end", [LogMel(40, normalise=True), Libriphone()])
def test_normalising_removes_the_level(speech, front_end):
    samples = torch.from_numpy(speech * 0.05 / speech.std())
    np.testing.assert_allclose(front_end(samples / 100), front_end(samples), atol=1e-2)


@needs_outside_files
def test_libriphone_front_end_gives_the_courses_features(libriphone_run):
    model = earwise.load(libriphone_run)
    paths = sorted(OUTSIDE.glob("sample/libriphone/feat/*/*.pt"))
    assert paths
    for path in paths:
        (audio,) = OUTSIDE.glob(f"sample/read-speech/**/{path.stem}.flac")
        samples = soundfile.read(audio, dtype="float32")[0]
        stored = torch.load(path, weights_only=True).numpy()
        np.testing.assert_allclose(Libriphone()(torch.from_numpy(samples)), stored, atol=1e-3)
        from_audio, from_features = model.score_samples(samples), model.score_features(stored)
        np.testing.assert_allclose(np.exp(from_audio), np.exp(from_features), atol=1e-3)
