"""PyTorch modules as ONNX graphs."""

import io
import threading
import warnings
from collections.abc import Callable

import torch
from torch import Tensor, nn

from earwise.networks.front_ends import FrontEnd
from earwise.runtime.model_file import session_of
from earwise.units import SAMPLE_RATE, Floats

_OPSET = 17
_one_at_a_time = threading.Lock()  # the exporter keeps global state


def extractor(front_end: FrontEnd) -> Callable[[Floats], Floats]:
    """Samples to features in one call. PyTorch's many would keep threads waiting for each other."""
    assert front_end.extract
    graph, samples = nn.Sequential(front_end.extract, front_end), torch.ones(SAMPLE_RATE)
    session = session_of(traced(graph, {"samples": samples}, ["out"], ["samples", "out"]))
    return lambda samples: session.run(None, {"samples": samples})[0]


def traced(
    graph: nn.Module, examples: dict[str, Tensor], outputs: list[str], varying: list[str]
) -> bytes:
    file = io.BytesIO()
    with _one_at_a_time, warnings.catch_warnings(action="ignore"):
        # The tracing exporter takes well under a second; the newer one would take much of a short
        # budget. Unfolded constants keep the weights' names, which `read_weights` needs.
        torch.onnx.export(
            graph,
            tuple(examples.values()),
            file,  # type: ignore[arg-type]
            dynamo=False,
            opset_version=_OPSET,
            do_constant_folding=False,
            input_names=list(examples),
            output_names=outputs,
            dynamic_axes={name: {0: f"{name}_length"} for name in varying},
        )
    return file.getvalue()
