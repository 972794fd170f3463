"""A run's whole state in one safetensors file."""

from pathlib import Path

import msgspec
import safetensors
import safetensors.torch
from torch import Tensor

from earwise.errors import EarwiseError
from earwise.evaluation.history import Measurement
from earwise.files import replacing
from earwise.runtime.metadata import refuse_newer

FORMAT_VERSION = 1
TensorGroups = dict[str, dict[str, Tensor]]


class RunState(msgspec.Struct):
    format_version: int = FORMAT_VERSION
    step: int = 0
    seconds: float = 0.0
    """Wall time used, loading included."""
    training_seconds: float = 0.0
    progress: float = 0.0
    best_accuracy: float = -1.0
    best_step: int = 0
    history: list[Measurement] = []


def save_checkpoint(path: Path, state: RunState, groups: TensorGroups) -> None:
    tensors = {
        f"{group}/{name}": tensor.detach().cpu().contiguous()
        for group, named in groups.items()
        for name, tensor in named.items()
    }
    content = safetensors.torch.save(tensors, {"earwise": msgspec.json.encode(state).decode()})
    with replacing(path) as scratch:
        scratch.write_bytes(content)


def load_checkpoint(path: Path) -> tuple[RunState, TensorGroups]:
    groups: TensorGroups = {}
    try:
        with safetensors.safe_open(path, "pt") as file:
            described = (file.metadata() or {}).get("earwise", "")
            refuse_newer(described, FORMAT_VERSION, path)
            state = msgspec.json.decode(described, type=RunState)
            for key in file.keys():  # noqa: SIM118 (not a dict)
                group, name = key.split("/", 1)
                groups.setdefault(group, {})[name] = file.get_tensor(key).clone()
    except (safetensors.SafetensorError, msgspec.DecodeError, OSError) as error:
        raise EarwiseError(
            f"{path}: damaged ({error}). Start a new run from this one's model with --init."
        ) from error
    return state, groups
