"""The models that come with the package."""

from pathlib import Path

from earwise.files import PathLike
from earwise.runtime import run_files

_FOLDER = Path(__file__).parent.with_name("models")
ENGLISH, VOICES = _FOLDER / "english.onnx", _FOLDER / "voices.onnx"
BUILT_IN = {"phones": ENGLISH, "speakers": VOICES}


def resolved(model: PathLike) -> Path:
    """A built-in model's name gives its file, unless the user has a model of that name."""
    path = Path(model)
    is_own = path.is_file() or (path / run_files.MODEL).exists()
    return next((each for each in BUILT_IN.values() if str(path) == each.stem and not is_own), path)
