"""What the benchmarks of running a model share. The peer needs `pip install pocketsphinx`."""

import numpy as np
import pocketsphinx

from earwise import Segment
from earwise.corpora.track import Track


def phone_loop() -> pocketsphinx.Decoder:
    phones = pocketsphinx.get_model_path("en-us/en-us-phone.lm.bin")
    return pocketsphinx.Decoder(allphone=phones, lm=None, lw=2.0, loglevel="FATAL")


def decode(decoder: pocketsphinx.Decoder, samples: np.ndarray) -> None:
    """16 kHz floats."""
    decoder.start_utt()
    decoder.process_raw((samples.clip(-1, 1) * 32_767).astype("<i2").tobytes(), full_utt=True)
    decoder.end_utt()


def track_of(segments: list[Segment], labels: list[str]) -> Track:
    return Track(
        np.array([labels.index(segment.label) for segment in segments], np.int16),
        np.array([round(100 * segment.end) for segment in segments], np.int32),
    )
