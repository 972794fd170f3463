"""Score a model and pocketsphinx on every 20th recording: clean, in noise at 10 dB, and at 8 kHz.

python benchmarks/score_in_noise.py MODEL DATA NOISE
"""

import sys
from pathlib import Path

import numpy as np
import soxr
from common import track_of
from peers import decode, phone_loop

import earwise
from earwise.audio.decode import AudioFile
from earwise.audio.find import find_recordings
from earwise.corpora.inventory import match_classes
from earwise.corpora.phones import read_phones
from earwise.evaluation.phone_metrics import PhoneTally
from earwise.timeline.segment import SILENCE, Segment


def read(path: Path) -> np.ndarray:
    return np.concatenate(list(AudioFile(path)))


def main(model_name: str, data: str, noise_folder: str) -> None:
    model, corpus, peer = earwise.load(model_name), read_phones(data), phone_loop()
    places, labels = match_classes(corpus.classes, model.labels)
    noise = np.concatenate([read(path) for path in find_recordings([noise_folder])])
    chance = np.random.default_rng(0)

    def noisy(speech: np.ndarray) -> np.ndarray:
        bed = noise[chance.integers(len(noise) - len(speech)) :][: len(speech)]
        mixed = speech + bed * speech.std() / (bed.std() + 1e-9) / 10**0.5
        return mixed / max(1, np.abs(mixed).max())

    def peer_segments(samples: np.ndarray) -> list[Segment]:
        decode(peer, samples)
        return [
            Segment(
                s.start_frame / 100,
                (s.end_frame + 1) / 100,
                s.word if s.word in labels else SILENCE,
            )
            for s in peer.seg()
        ]

    conditions = {
        "clean": lambda speech: speech,
        "noise at 10 dB": noisy,
        "8 kHz": lambda speech: soxr.resample(soxr.resample(speech, 16_000, 8_000), 8_000, 16_000),
    }
    systems = {"Earwise": lambda x: model.label(x).tiers["phones"], "pocketsphinx": peer_segments}
    for condition, change in conditions.items():
        tallies = {name: PhoneTally(labels, labels.index(SILENCE)) for name in systems}
        for utterance in corpus.labelled()[::20]:
            samples = change(read(utterance.source.path))
            for name, label in systems.items():
                answer = track_of(label(samples), labels)
                tallies[name].add(utterance.track.resized(answer.frames).renumbered(places), answer)
        for name, tally in tallies.items():
            scores = tally.scores(data)
            print(
                f"{condition:<16}{name:<14}frame accuracy {scores.frame_accuracy:.3f}, "
                f"phone error rate {scores.phone_error_rate:.3f}"
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
