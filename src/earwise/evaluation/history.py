"""The rows of a run's metrics.jsonl."""

from pathlib import Path

import msgspec

from earwise.errors import EarwiseError, reading
from earwise.files import write_text


class Measurement(msgspec.Struct, omit_defaults=True):
    step: int
    epoch: float
    seconds: float
    rate: float
    loss: float
    """The mean over the batches since the last row, with augmentation and dropout."""
    train_loss: float | None = None
    train_accuracy: float | None = None
    valid_loss: float | None = None
    valid_accuracy: float | None = None


def write_history(path: Path, history: list[Measurement]) -> None:
    write_text(path, msgspec.json.Encoder().encode_lines(history).decode())


def read_history(path: Path) -> list[Measurement]:
    try:
        with reading(path):
            return msgspec.json.Decoder(Measurement).decode_lines(path.read_bytes())
    except msgspec.DecodeError as error:
        raise EarwiseError(f"{path}: damaged ({error}). --resume writes it again.") from error
