"""Which spellings in label files mean the same class."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from earwise.timeline.arpabet import arpabet
from earwise.timeline.segment import SILENCE

_SILENCES = {"", "#", "_", *"sil sp pau h# epi silence pause <sil> [sil] <eps> <p:> <p>".split()}


def is_silence(label: str) -> bool:
    return label.lower() in _SILENCES


def _identities(labels: Iterable[str]) -> dict[str, str]:
    """Stress and letter case count for nothing in ARPAbet, and may in any other inventory."""
    labels = set(labels)
    sounds = {label for label in labels if not is_silence(label)}
    if all(map(arpabet, sounds)):
        identities = {label: arpabet(label) or label for label in sounds}
    else:
        identities = {label: unicodedata.normalize("NFC", label) for label in sounds}
    return dict.fromkeys(labels, SILENCE) | identities


def class_names(counts: Mapping[str, int]) -> dict[str, str]:
    """The class of each label, named by its most used spelling."""
    identities = _identities(counts)
    names = {SILENCE: SILENCE}
    for label, _ in Counter(counts).most_common():
        identity = identities[label]
        names.setdefault(identity, label[: len(identity)] if label.isascii() else identity)
    return {label: names[identity] for label, identity in identities.items()}


def match_classes(classes: Sequence[str], known: Sequence[str]) -> tuple[list[int], list[str]]:
    """The place of each class in `known`, and `known` lengthened by the classes that it lacks."""
    identities = _identities([*classes, *known])
    names = list(known)
    places = {identities[name]: place for place, name in enumerate(known)}
    for name in classes:
        if identities[name] not in places:
            places[identities[name]] = len(names)
            names.append(name)
    return [places[identities[name]] for name in classes], names
