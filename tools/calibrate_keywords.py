"""Fit the bars of typed phrases, or check trained wake words, on hours of other speech.

    python tools/calibrate_keywords.py DATA typed src/earwise/models/keywords.json
    python tools/calibrate_keywords.py DATA trained RUN...

The speech is not in the background. Its encoding is kept in DATA/calibration.npy, which must be
deleted after english.onnx has changed.
"""

import random
import sys
from collections import Counter
from pathlib import Path

import msgspec
import numpy as np
import torch
from keyword_data import STEPS_AN_HOUR, Encoder, samples_of, speech

import earwise
from earwise.runtime.built_in import KeywordCalibration
from earwise.runtime.matchers import PhoneMatcher
from earwise.runtime.spotter import events_in, lead_of
from earwise.timeline.segment import SILENCE
from earwise.training.export import read_weights
from earwise.training.recipe import recipe_of
from earwise.words.dictionaries import in_cmudict
from earwise.words.phrase import phrase_of

HOURS = {"Common Voice": 7, "LibriSpeech": 5}
FALSE_ALARMS_AN_HOUR, PHRASES, PHONES = 0.5, 480, range(5, 15)
BLOCK_STEPS, APART_STEPS, RIDGE = 4_000, 40, 6.0
BENCHMARK_STEMS = "alex", "comput", "jarvis", "smart", "mirror"


def encoded_speech(data: Path, encoder: Encoder) -> torch.Tensor:
    if not (kept := data / "calibration.npy").exists():
        pieces = []
        for corpus, hours in HOURS.items():
            paths, steps = speech(data, corpus, for_background=False), 0
            while steps < hours * STEPS_AN_HOUR:
                pieces.append(encoder(samples_of(paths.pop())))
                steps += len(pieces[-1])
        np.save(kept, torch.cat(pieces).numpy())
    return torch.from_numpy(np.load(kept))


def unsaid_phrases(data: Path, phones: list[str]) -> list[tuple[str, ...]]:
    """Rare words, and chance pairs of commoner ones: the speech is unlikely to hold either."""
    texts = (path.read_text() for path in sorted(data.glob("read-speech/train/*/*/*.trans.txt")))
    counts = Counter(word for text in texts for word in text.lower().split() if in_cmudict(word))
    words = [word for word in counts if not word.startswith(BENCHMARK_STEMS)]
    rare, common = (
        [w for w in words if low <= counts[w] <= high] for low, high in ((1, 1), (3, 60))
    )
    chance, ways = random.Random(0), []
    while len(ways) < PHRASES:
        text = chance.choice(rare) if len(ways) % 2 else " ".join(chance.sample(common, 2))
        if len(way := phrase_of(text, phones).ways[0]) - way.count(SILENCE) in PHONES:
            ways.append(way)
    return ways


def fit_typed(data: Path, encoder: Encoder, encoded: torch.Tensor, out: str) -> None:
    phones, silence = encoder.phones, encoder.phones.index(SILENCE)
    blocks = [encoder.phone_scores(block)[None].numpy() for block in encoded.split(BLOCK_STEPS)]
    allowed = round(FALSE_ALARMS_AN_HOUR * len(encoded) / STEPS_AN_HOUR)
    ways, bars = unsaid_phrases(data, phones), []
    for way in ways:
        matcher = PhoneMatcher([[list(map(phones.index, way))]], silence)
        fits = torch.cat([torch.from_numpy(matcher.fits(each)[0][0]) for each in blocks], 1)
        highest = torch.nn.functional.max_pool1d(fits, APART_STEPS).flatten()
        bars.append(float(highest.topk(allowed + 1).values[-1]))
    is_spoken = np.arange(len(phones)) != silence
    counts = np.array([[way.count(phone) for phone in phones] for way in ways])
    lengths = counts[:, is_spoken].sum(axis=1, keepdims=True)
    terms = np.hstack([np.ones_like(lengths), lengths, counts]) / lengths
    # The ridge draws each phone's bar towards the one that all share.
    ridge = np.diag([0, 0, *RIDGE / lengths.mean() ** 2 * is_spoken])
    base, shared, *own = np.linalg.solve(terms.T @ terms + ridge, terms.T @ bars)
    fitted = dict(zip(phones, (shared * is_spoken + own).round(3).tolist(), strict=True))
    content = msgspec.json.encode(KeywordCalibration(round(float(base), 3), fitted))
    Path(out).write_bytes(msgspec.json.format(content) + b"\n")
    errors = terms @ [base, shared, *own] - bars
    print(f"The bars deviate by {np.std(bars):.3f}, and from their fit by {errors.std():.3f}.")


@torch.no_grad()
def check_trained(encoded: torch.Tensor, run: str) -> None:
    model = earwise.load(run).with_threshold(1e-4)
    recipe = recipe_of(model.metadata.recipe, run)
    network = recipe.built(recipe.front_end.bands, model.columns).eval()
    network.load_state_dict(read_weights(model.path))
    rows = (network.head(block.float()[None])[0] for block in encoded.split(BLOCK_STEPS))
    scores = (each.log_softmax(dim=1).repeat_interleave(network.stride, 0).numpy() for each in rows)
    leads = np.sort([lead_of(e.score) for e in events_in(scores, model.matcher, model.spotting)])
    hours = len(encoded) / STEPS_AN_HOUR
    right = leads[-1 - round(recipe.decoder.false_alarms * hours) :][:1]
    print(
        f"{run}: {np.sum(leads >= 0) / hours:.2f} an hour; the stated rate is at a lead of {right}"
    )


def main(data: str, kind: str, *paths: str) -> None:
    encoder = Encoder()
    encoded = encoded_speech(Path(data), encoder)
    if kind == "typed":
        fit_typed(Path(data), encoder, encoded, *paths)
    for run in paths if kind == "trained" else ():
        check_trained(encoded, run)


if __name__ == "__main__":
    main(*sys.argv[1:])
