"""Paths, and small sets in the courses' layouts whose classes are learned in a few steps."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
import torch

import earwise

ROOT = Path(__file__).parent.parent
DEMO = ROOT / "demo/corpus"
OUTSIDE = ROOT.parent / "shared/data"
QUICK = {"width": 32, "blocks": 1, "batches.size": 4}
WORDS, PAUSE = ("evening", "pleasure", "thursday"), 12_000
CMU_PHONES = (
    "SIL AA AE AH AO AW AY B CH D DH EH ER EY F G HH IH IY JH K L M N NG OW OY P R S SH T TH UH UW "
    "V W Y Z ZH"
).split()

needs_outside_files = pytest.mark.skipif(not OUTSIDE.is_dir(), reason="../shared/data is absent")


def utterances(count, width, seed=0):
    chance = np.random.default_rng(seed)
    centres = 3 * np.random.default_rng(99).standard_normal((8, width))
    for _ in range(count):
        labels = np.repeat(chance.permutation(16) % 8, chance.integers(3, 9, 16))
        noise = 0.3 * chance.standard_normal((len(labels), width))
        yield (centres[labels] + noise).astype(np.float32), labels


def make_libriphone(root, count=20):
    """Returns the labels of the test frames."""
    made = {"train": list(utterances(count, 39)), "test": list(utterances(4, 39, seed=1))}
    lines = []
    for part, items in made.items():
        (root / "feat" / part).mkdir(parents=True)
        names = [f"{number % 3}-{len(part)}-{99 - number}" for number in range(len(items))]
        (root / f"{part}_split.txt").write_text("\n".join(names))
        for name, (features, labels) in zip(names, items, strict=True):
            torch.save(torch.from_numpy(features), root / "feat" / part / f"{name}.pt")
            lines += [" ".join([name, *map(str, labels)])] * (part == "train")
    (root / "train_labels.txt").write_text("\n".join(lines) + "\n")
    return np.concatenate([labels for _, labels in made["test"]])


def make_timit(root, shuffled=False, dtype=np.float64):
    root.mkdir(parents=True)
    for seed, (part, count) in enumerate({"train": 30, "test": 4}.items()):
        items = list(utterances(count, 39, seed))
        padded = [np.pad(features, ((5, 5), (0, 0)), "edge") for features, _ in items]
        rows = np.array([x[i : i + 11].ravel() for x in padded for i in range(len(x) - 10)], dtype)
        labels = np.concatenate([labels for _, labels in items])
        order = np.random.default_rng(0).permutation(len(rows)) if shuffled else slice(None)
        np.save(root / f"{part}_11.npy", rows[order])
        if part == "train":
            np.save(root / "train_label_11.npy", labels[order].astype("<U2"))
    return labels[order]


def make_cmu(root, width=15, bracketed=False):
    """Returns the labels of each test file."""
    marks = ("[SOS]", "[EOS]") if bracketed else ("<sos>", "<eos>")
    phones = ["[SIL]" if bracketed else "SIL", *CMU_PHONES[1:]]
    answers = {}
    parts = {"train-clean-100": 16, "dev-clean": 4, "test-clean": 4}
    for seed, (part, count) in enumerate(parts.items()):
        for number, (features, labels) in enumerate(utterances(count, width, seed)):
            name = f"{seed}{number % 2}-1-{number:03}.npy"
            arrays = {"mfcc": 10 * features + 40}
            if part == "test-clean":
                answers[name] = labels
            else:
                arrays["transcript"] = np.array([marks[0], *(phones[n] for n in labels), marks[1]])
            for kind, array in arrays.items():
                (root / part / kind).mkdir(parents=True, exist_ok=True)
                np.save(root / part / kind / name, array)
    return answers


def csv_rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


def frame_labels(timeline):
    segments = timeline.tiers["phones"]
    lengths = [round(100 * s.end) - round(100 * s.start) for s in segments]
    return np.repeat([s.label for s in segments], lengths)


def agreement(first, second):
    first, second = frame_labels(first), frame_labels(second)
    frames = min(len(first), len(second))
    return np.mean(first[:frames] == second[:frames])


def make_hw4(root, people=6):
    """Returns each test clip's file and speaker. Clips are 5 to 200 frames long."""
    root.mkdir(parents=True)
    chance, speakers, tests = np.random.default_rng(0), {}, []
    for person, colour in enumerate(chance.standard_normal((people, 40))):
        name = f"id{people - person}"
        for clip in range(12):
            mel = colour + chance.standard_normal((chance.integers(5, 200), 40))
            entry = {"feature_path": f"uttr-{chance.integers(1 << 40):x}.pt", "mel_len": len(mel)}
            torch.save(torch.from_numpy(mel).float(), root / entry["feature_path"])
            if clip < 10:
                speakers.setdefault(name, []).append(entry)
            else:
                tests.append((entry, name))
    (root / "sox_effects.pt").write_text("not a feature")
    listings = {
        "metadata": {"speakers": speakers},
        "testdata": {"utterances": [e for e, _ in tests]},
    }
    for name, listing in listings.items():
        (root / f"{name}.json").write_text(json.dumps({"n_mels": 40, **listing}))
    return [[entry["feature_path"], name] for entry, name in tests]


def demo_sentences(part="*"):
    for listing in sorted(DEMO.glob(f"{part}/*/*.trans.txt")):
        for line in listing.read_text().splitlines():
            name, text = line.split(maxsplit=1)
            yield listing.with_name(f"{name}.opus"), text.lower()


def spoken_words(path):
    return earwise.align("english", path).tiers["words"]
