"""Writing the model file, and reading a network's weights back from it."""

import copy
from pathlib import Path

import msgspec
import numpy as np
import onnx
import torch
from torch import Tensor, nn

from earwise.errors import EarwiseError
from earwise.files import replacing
from earwise.networks.front_ends import FrontEnd
from earwise.runtime.metadata import KEY, Metadata
from earwise.runtime.model_file import ModelFile
from earwise.runtime.scorers import scores_of
from earwise.training.graphs import Network, StepGraph, UtteranceGraph
from earwise.training.tracing import traced
from earwise.units import FRAME_SAMPLES, HOP_SAMPLES

_MOST_PROBABILITY_ERROR = 2e-3
_CHECKED_FRAMES = 1, 257


def export(path: Path, front_end: FrontEnd, network: Network, metadata: Metadata) -> None:
    """The file takes its place only once ONNX Runtime has given PyTorch's scores from it."""
    examples = _examples(metadata, frames=50)
    network = copy.deepcopy(network).cpu()
    whole = UtteranceGraph(front_end, network, list(examples)).eval()
    graph: nn.Module = whole
    outputs, varying = ["scores"], [*examples, "scores"]
    if metadata.task == "speakers":
        outputs, varying = ["scores", "embedding"], [*examples]
    if metadata.stepping:
        graph = StepGraph(front_end, network).eval()
        examples = _examples(metadata, frames=10 * metadata.stepping.step_frames)
        examples["state"] = torch.zeros(sum(graph.state_sizes))
        outputs.append("next_state")
    model = onnx.load_from_string(traced(graph, examples, outputs, varying))
    model.graph.output[0].type.tensor_type.shape.dim[1].dim_value = metadata.columns
    onnx.helper.set_model_props(model, {KEY: msgspec.json.encode(metadata).decode()})
    with replacing(path) as scratch:
        scratch.write_bytes(model.SerializeToString())
        _check(ModelFile(scratch), whole, path)


def _examples(metadata: Metadata, frames: int) -> dict[str, Tensor]:
    chance = torch.Generator().manual_seed(frames)
    examples = {}
    if metadata.sample_rate:
        noise = torch.randn(FRAME_SAMPLES + HOP_SAMPLES * (frames - 1), generator=chance)
        examples["samples"] = noise * torch.linspace(0.01, 0.2, len(noise))
    if metadata.features:
        examples["features"] = torch.randn(frames, metadata.features.width, generator=chance)
    return examples


@torch.no_grad()
def _check(model: ModelFile, graph: UtteranceGraph, path: Path) -> None:
    # Past the end, the file looks ahead into mirrored samples, and training into padding.
    stepping = model.metadata.stepping
    unlike = stepping.step_frames + stepping.delay_frames if stepping else 0
    for frames in _CHECKED_FRAMES:
        examples = _examples(model.metadata, frames)
        for name, example in examples.items():
            if model.metadata.task == "speakers":
                scores = model.voice(**{name: example.numpy()}).scores[None]
            elif name == "samples":
                scores = np.concatenate(list(scores_of(model, np.array_split(example.numpy(), 3))))
            else:
                scores = model.score_features(example.numpy())
            given = [each if each is example else each[:0] for each in examples.values()]
            errors = np.abs(np.exp(scores) - graph(*given)[0].exp().numpy())
            error = errors[: max(0, frames - unlike)].max(initial=0)
            if not error <= _MOST_PROBABILITY_ERROR:
                raise EarwiseError(
                    f"{path}: not written, as its scores differ from PyTorch's by {error:.2g}. The "
                    "checkpoint is safe: update onnxruntime and torch, then add --resume."
                )


def read_weights(path: Path) -> dict[str, Tensor]:
    graph = onnx.load(path, format="protobuf", load_external_data=False).graph
    arrays = {each.name: onnx.numpy_helper.to_array(each) for each in graph.initializer}
    for node in graph.node:
        if node.op_type == "Identity" and node.input[0] in arrays:  # equal weights are stored once
            arrays[node.output[0]] = arrays[node.input[0]]
    prefix = "network."
    return {
        name.removeprefix(prefix): torch.tensor(array)
        for name, array in arrays.items()
        if name.startswith(prefix)
    }
