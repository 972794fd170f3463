"""The models that come with the package."""

from functools import cache
from pathlib import Path

import msgspec

from earwise.files import PathLike
from earwise.runtime import run_files

_FOLDER = Path(__file__).parent.with_name("models")
ENGLISH, VOICES = _FOLDER / "english.onnx", _FOLDER / "voices.onnx"
BUILT_IN = {"phones": ENGLISH, "speakers": VOICES, "keywords": ENGLISH}
BACKGROUND, KEYWORD_CALIBRATION = _FOLDER / "background.npz", _FOLDER / "keywords.json"


class KeywordCalibration(msgspec.Struct, frozen=True):
    """A typed phrase's bar is `phrase_base` and its phones' and gaps' bars, over its phones."""

    phrase_base: float
    phone_bars: dict[str, float]


@cache
def keyword_calibration() -> KeywordCalibration:
    return msgspec.json.decode(KEYWORD_CALIBRATION.read_bytes(), type=KeywordCalibration)


def resolved(model: PathLike) -> Path:
    """A built-in model's name gives its file, unless the user has a model of that name."""
    path = Path(model)
    is_own = path.is_file() or (path / run_files.MODEL).exists()
    return next((each for each in BUILT_IN.values() if str(path) == each.stem and not is_own), path)
