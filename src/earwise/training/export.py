"""Writing the model file, and reading a network's weights back from it."""

import copy
import io
import warnings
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
from earwise.training.phones import PhoneNetwork
from earwise.units import FRAME_SAMPLES, HOP_SAMPLES

_OPSET = 17
_MOST_PROBABILITY_ERROR = 2e-3
_CHECKED_FRAMES = 1, 257


class _Graph(nn.Module):
    """Where it takes both samples and features, the caller leaves one of them empty."""

    def __init__(self, front_end: FrontEnd, network: PhoneNetwork, inputs: list[str]) -> None:
        super().__init__()
        self.front_end, self.network, self._inputs = front_end, network, inputs

    def forward(self, *values: Tensor) -> Tensor:
        extract = self.front_end.extract
        parts = [
            extract(value) if name == "samples" and extract else value
            for name, value in zip(self._inputs, values, strict=True)
        ]
        return self.network.utterance_logits(self.front_end(torch.cat(parts))).log_softmax(dim=1)


def export(path: Path, front_end: FrontEnd, network: PhoneNetwork, metadata: Metadata) -> None:
    """The file takes its place only once ONNX Runtime has given PyTorch's scores from it."""
    examples = _examples(metadata, frames=50)
    graph = _Graph(front_end, copy.deepcopy(network), list(examples)).cpu().eval()
    traced = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        # The tracing exporter takes well under a second; the newer one would take much of a short
        # budget. Unfolded constants keep the weights' names, which `read_weights` needs.
        torch.onnx.export(
            graph,
            tuple(examples.values()),
            traced,  # type: ignore[arg-type]
            dynamo=False,
            opset_version=_OPSET,
            do_constant_folding=False,
            input_names=list(examples),
            output_names=["scores"],
            dynamic_axes={name: {0: f"{name}_length"} for name in (*examples, "scores")},
        )
    model = onnx.load_from_string(traced.getvalue())
    model.graph.output[0].type.tensor_type.shape.dim[1].dim_value = len(metadata.labels)
    onnx.helper.set_model_props(model, {KEY: msgspec.json.encode(metadata).decode()})
    with replacing(path) as scratch:
        scratch.write_bytes(model.SerializeToString())
        _check(ModelFile(scratch), graph, path)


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
def _check(model: ModelFile, graph: _Graph, path: Path) -> None:
    for frames in _CHECKED_FRAMES:
        examples = _examples(model.metadata, frames)
        for name, example in examples.items():
            score = model.score_samples if name == "samples" else model.score_features
            given = [each if each is example else each[:0] for each in examples.values()]
            error = np.abs(np.exp(score(example.numpy())) - graph(*given).exp().numpy()).max()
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
