"""ARPAbet, the names of English phones in CMUdict and TIMIT, and their IPA letters."""

from collections.abc import Iterable

from earwise.errors import EarwiseError
from earwise.timeline.segment import SILENCE, UNKNOWN


def _pairs(text: str) -> dict[str, str]:
    return dict(pair.split("=") for pair in text.split())


_VOWELS = _pairs(
    "AA=ɑ AE=æ AH=ʌ AO=ɔ AW=aʊ AX=ə AXR=ɚ AY=aɪ EH=ɛ ER=ɝ EY=eɪ IH=ɪ IX=ɨ IY=i OW=oʊ OY=ɔɪ UH=ʊ "
    "UW=u UX=ʉ"
)
_OTHERS = _pairs(
    "B=b CH=tʃ D=d DH=ð DX=ɾ EL=l̩ EM=m̩ EN=n̩ F=f G=ɡ HH=h HV=ɦ JH=dʒ K=k L=l M=m N=n NG=ŋ NX=ɾ̃ "
    "P=p Q=ʔ R=ɹ S=s SH=ʃ T=t TH=θ V=v W=w WH=ʍ Y=j Z=z ZH=ʒ "
    "BCL=b̚ DCL=d̚ GCL=ɡ̚ KCL=k̚ PCL=p̚ TCL=t̚ AX-H=ə̥ ENG=ŋ̍"
)
NOISES = "SPN", "NSN", "+SPN+", "+NSN+"
IPA = _VOWELS | _OTHERS | {name: name for name in NOISES}


def arpabet(label: str) -> str | None:
    """The phone in capitals and without its stress, or None for a label that is not ARPAbet."""
    upper = label.upper()
    if upper.rstrip("012") in _VOWELS:
        return upper.rstrip("012")
    return upper if upper in IPA else None


def require_arpabet(labels: Iterable[str], purpose: str) -> dict[str, str]:
    """Each label's phone. Silence and unknown speech stay as they are."""
    phones = {}
    for label in labels:
        phone = label if label in (SILENCE, UNKNOWN) else arpabet(label)
        if phone is None:
            raise EarwiseError(
                f"{purpose} needs English phones in ARPAbet, and the label {label!r} is not one. "
                "Use a model that was trained on such labels."
            )
        phones[label] = phone
    return phones
