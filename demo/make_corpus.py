"""Write the demo corpus: synthetic speech, with the exact phone times that flite prints.

    python demo/make_corpus.py demo/corpus

Needs the `flite` program and its four 16 kHz voices. The parts share voices but no sentence.
"""

import random
import subprocess
import sys
import tempfile
from pathlib import Path

import soundfile

VOICES = "awb", "kal16", "rms", "slt"
SENTENCES_A_VOICE = {"train": 60, "valid": 6, "test": 8}
OPUS_COMPRESSION = 0.955

PEOPLE = (
    "boy girl teacher judge cook sailor author farmer nurse pilot queen thief child doctor "
    "shepherd lawyer mother brother youth singer witch giant clown baker cousin visitor "
    "soldier woman"
).split()
ADJECTIVES = (
    "young old huge tiny quick lazy joyful noisy thin rough brown yellow purple beige good shy "
    "proud cheap smooth wild usual strange heavy sharp wooden foggy hollow busy royal careful"
).split()
VERBS = (
    "found took pushed measured chose threw bought enjoyed washed hid carried fetched moved "
    "painted shook dropped watched gathered jumped_over pointed_at thought_about looked_for sang_to"
).split()
THINGS = (
    "book cheese treasure toy mouse fish bridge oven zebra cage chair shoe jacket apple whistle "
    "feather coin towel violin egg garage television bathtub ring onion hammer puzzle kite loaf"
).split()
ENDINGS = (
    "on_Thursday before_lunch with_pleasure by_the_river in_the_house last_year at_dawn "
    "without_a_sound near_the_church every_evening under_the_roof as_usual right_now"
).split()


def sentence(chance: random.Random) -> str:
    kinds = ["the", "a", "that", "our"], ADJECTIVES, PEOPLE, VERBS, ["his", "my", "this", "your"]
    words = [chance.choice(kind) for kind in (*kinds, ADJECTIVES, THINGS, ENDINGS)]
    return " ".join(words).replace("_", " ") + "."


def speak(text: str, voice: str, stretch: float, target: Path) -> list[str]:
    """Write the recording, and give its CTM rows."""
    with tempfile.TemporaryDirectory() as scratch:
        wav = Path(scratch, "speech.wav")
        options = ["-voice", voice, "--setf", f"duration_stretch={stretch:.2f}", "-psdur"]
        printed = subprocess.check_output(["flite", *options, "-t", text, "-o", wav], text=True)
        samples, rate = soundfile.read(wav)
    target.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(target, samples, rate, "OPUS", format="OGG", compression_level=OPUS_COMPRESSION)
    rows, start = [], 0.0
    for phone, end_text in (item.split(":") for item in printed.split()):
        end = min(float(end_text), len(samples) / rate)
        rows.append(f"{target.stem} 1 {start:.3f} {end - start:.3f} {phone}\n")
        start = end
    return rows


def main(out: Path) -> None:
    chance = random.Random(0)
    for part, count in SENTENCES_A_VOICE.items():
        rows = []
        for voice in VOICES:
            lines = []
            for number in range(count):
                target = out / part / voice / f"{voice}-{part}-{number:02}.opus"
                text = sentence(chance)
                rows += speak(text, voice, chance.uniform(0.85, 1.15), target)
                lines.append(f"{target.stem} {text}\n")
            (out / part / voice / f"{voice}.trans.txt").write_text("".join(lines))
        (out / part / "phones.ctm").write_text("".join(rows))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
