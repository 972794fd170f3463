"""Learn the rules that guess pronunciations from CMUdict, and write them into the package.

    python tools/learn_spelling_rules.py

Every 20th word is held out, and the guesses for those words are scored.
"""

import gzip
import json
import math
import re
from collections import Counter, defaultdict

from rapidfuzz.distance import Levenshtein

from earwise.words.dictionaries import cmudict, in_cmudict
from earwise.words.guess import REACHES, RULES_FILE, context, guess

Entry = tuple[str, list[str]]
Costs = dict[tuple[str, str], float]

ROUNDS, WORDS_A_ROUND = 4, 6_000
UNSEEN_COST = 15.0


def unstressed(phones: tuple[str, ...]) -> list[str]:
    """But for the schwa, which some inventories tell from AH."""
    return [phone if phone == "AH0" else phone.rstrip("012") for phone in phones]


def sounds_of_letters(word: str, phones: list[str], costs: Costs) -> list[str]:
    """The cheapest way to give each letter no phone, one or two. Empty where there is none."""
    best: dict[int, tuple[float, list[str]]] = {0: (0.0, [])}
    for place, letter in enumerate(word, 1):
        least_used = len(phones) - 2 * (len(word) - place)
        reached: dict[int, tuple[float, list[str]]] = {}
        for used, (cost, sounds) in best.items():
            for end in range(max(used, least_used), min(used + 2, len(phones)) + 1):
                sound = " ".join(phones[used:end])
                total = cost + costs.get((letter, sound), UNSEEN_COST)
                if end not in reached or total < reached[end][0]:
                    reached[end] = total, [*sounds, sound]
        best = reached
    return best.get(len(phones), (0.0, []))[1]


def letter_costs(entries: list[Entry]) -> Costs:
    """Words with as many phones as letters give a start, which realigning then improves."""
    sample = entries[:: len(entries) // WORDS_A_ROUND]
    paired = [(word, phones) for word, phones in sample if len(word) == len(phones)]
    costs: Costs = {}
    for _ in range(ROUNDS):
        counts = Counter(pair for each in paired for pair in zip(*each, strict=False))
        letters = Counter(letter for word, _ in paired for letter in word)
        costs = {pair: math.log(letters[pair[0]] / count) for pair, count in counts.items()}
        paired = [(word, sounds_of_letters(word, phones, costs)) for word, phones in sample]
    return costs


def learn(entries: list[Entry]) -> dict[str, str]:
    """A context gets a rule only where its commonest sound beats what narrower ones give."""
    costs = letter_costs(entries)
    cases = [
        (word, place, sound)
        for word, phones in entries
        for place, sound in enumerate(sounds_of_letters(word, phones, costs))
    ]
    rules: dict[str, str] = {}
    unsettled = [("", cases)]
    for reach in REACHES:
        groups, unsettled = unsettled, []
        for inherited, group in groups:
            by_context = defaultdict(list)
            for case in group:
                by_context[context(case[0], case[1], reach)].append(case)
            for key, members in by_context.items():
                counts = Counter(sound for _, _, sound in members)
                sound, count = counts.most_common(1)[0]
                if count > counts[inherited]:
                    rules[key] = sound
                if len(counts) > 1:
                    unsettled.append((rules.get(key, inherited), members))
    return rules


def main() -> None:
    words = [word for word in cmudict() if re.fullmatch("[a-z]+", word)]
    rules = learn([(w, unstressed(in_cmudict(w)[0])) for n, w in enumerate(words) if n % 20])
    text = json.dumps(rules, separators=(",", ":"), sort_keys=True)
    RULES_FILE.write_bytes(gzip.compress(text.encode(), mtime=0))
    held_out = words[::20]
    edits = [
        min(Levenshtein.distance(guess(word, rules), unstressed(way)) for way in in_cmudict(word))
        for word in held_out
    ]
    phones = sum(len(in_cmudict(word)[0]) for word in held_out)
    print(
        f"{len(rules):,} rules. Of {len(edits):,} held-out words, {edits.count(0) / len(edits):.3f}"
        f" are right; the phone error rate is {sum(edits) / phones:.3f}."
    )


if __name__ == "__main__":
    main()
