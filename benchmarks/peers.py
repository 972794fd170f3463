"""Other programs at the same jobs. Each loads its model, and gives the work for one recording.

They need pocketsphinx, kaldi-native-fbank, pymicro-wakeword and resemblyzer.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from earwise.corpora.transcripts import Transcripts

Work = Callable[[Path], object]
CHUNK_BYTES = 2 * 1_280


def _floats(path: Path) -> np.ndarray:
    return soundfile.read(path, dtype="float32")[0]


def phone_loop() -> Any:
    import pocketsphinx

    phones = pocketsphinx.get_model_path("en-us/en-us-phone.lm.bin")
    return pocketsphinx.Decoder(allphone=phones, lm=None, lw=2.0, loglevel="FATAL")


def decode(decoder: Any, samples: np.ndarray) -> None:
    """16 kHz floats."""
    decoder.start_utt()
    decoder.process_raw((samples.clip(-1, 1) * 32_767).astype("<i2").tobytes(), full_utt=True)
    decoder.end_utt()


def pocketsphinx_phones() -> Work:
    loop = phone_loop()
    return lambda path: decode(loop, _floats(path))


def pocketsphinx_alignment() -> Work:
    import pocketsphinx

    aligner = pocketsphinx.Decoder(lm=None, bestpath=False, loglevel="FATAL")
    transcripts = Transcripts()

    def align(path: Path) -> None:
        samples, words = _floats(path), transcripts.of(path).lower().split()
        aligner.set_align_text(" ".join(filter(aligner.lookup_word, words)))
        decode(aligner, samples)
        aligner.set_alignment()  # a second pass gives the phones
        decode(aligner, samples)

    return align


def kaldi_fbank() -> Work:
    import kaldi_native_fbank as kaldi

    options = kaldi.FbankOptions()
    options.mel_opts.num_bins, options.frame_opts.dither = 40, 0

    def features(path: Path) -> np.ndarray:
        bank = kaldi.OnlineFbank(options)
        bank.accept_waveform(16_000, _floats(path))
        bank.input_finished()
        return np.stack([bank.get_frame(n) for n in range(bank.num_frames_ready)])

    return features


def micro_wake_word() -> Work:
    import pymicro_wakeword as micro

    model, mels = micro.MicroWakeWord.from_builtin(micro.Model.ALEXA), micro.MicroWakeWordFeatures()

    def listen(path: Path) -> None:
        pcm = soundfile.read(path, dtype="int16")[0].tobytes()
        for start in range(0, len(pcm), CHUNK_BYTES):
            for features in mels.process_streaming(pcm[start : start + CHUNK_BYTES]):
                model.process_streaming(features)

    return listen


def resemblyzer() -> Work:
    """It is spared its own trimming and levelling."""
    from resemblyzer import VoiceEncoder

    encoder = VoiceEncoder("cpu", verbose=False)
    return lambda path: encoder.embed_utterance(_floats(path))


def decoding_alone() -> Work:
    return _floats
