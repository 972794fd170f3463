"""The models that come with the package."""

from pathlib import Path

from earwise.files import PathLike

_FOLDER = Path(__file__).parent.with_name("models")
ENGLISH = _FOLDER / "english.onnx"


def resolved(model: PathLike) -> Path:
    """A built-in model's name gives its file, unless the user has a file or folder of that name."""
    path = Path(model)
    return ENGLISH if str(path) == ENGLISH.stem and not path.exists() else path
