"""Writing a model file that knows some people: an encoder's graph, with a new last layer."""

from collections.abc import Mapping
from pathlib import Path

import msgspec
import numpy as np
import onnx
from onnx import helper, numpy_helper

from earwise.files import replacing
from earwise.runtime.metadata import KEY, Calibration, Enrolment
from earwise.runtime.model_file import ModelFile
from earwise.timeline.segment import UNKNOWN
from earwise.workflows.voiceprints import Takes, threshold_for, voiceprint


def people_in(model: ModelFile) -> dict[str, Takes]:
    assert model.metadata.enrolment
    width = model.metadata.recipe["network"]["embedding"]
    return {
        name: [np.frombuffer(take, "<f2").reshape(-1, width).astype(np.float32) for take in takes]
        for name, takes in model.metadata.enrolment.people.items()
    }


def write_people(
    out: Path, encoder: ModelFile, calibration: Calibration, people: Mapping[str, Takes]
) -> None:
    """`_unknown_` scores as a person would whose cosine with the clip is the threshold."""
    network, threshold = encoder.metadata.recipe["network"], threshold_for(people, calibration)
    model = onnx.load(encoder.path, format="protobuf", load_external_data=False)
    graph = model.graph
    _keep_only("embedding", graph)
    layer = {
        "people.weight": [*map(voiceprint, people.values()), np.zeros(network["embedding"])],
        "people.bias": [0] * len(people) + [threshold],
    }
    for name, values in layer.items():
        weights = (network["scale"] * np.array(values)).astype(np.float32)
        graph.initializer.append(numpy_helper.from_array(weights, name))
    graph.node.append(helper.make_node("Gemm", ["embedding", *layer], ["people.logits"], transB=1))
    graph.node.append(helper.make_node("LogSoftmax", ["people.logits"], ["scores"]))
    graph.output[0].type.tensor_type.shape.dim[1].dim_value = len(people) + 1
    stored = {name: [t.astype("<f2").tobytes() for t in takes] for name, takes in people.items()}
    metadata = msgspec.structs.replace(
        encoder.metadata,
        labels=[*people, UNKNOWN],
        enrolment=Enrolment(calibration, threshold, stored),
        parameters=encoder.metadata.parameters
        + network["embedding"] * (len(people) + 1 - len(encoder.metadata.labels)),
    )
    helper.set_model_props(model, {KEY: msgspec.json.encode(metadata).decode()})
    with replacing(out) as scratch:
        scratch.write_bytes(model.SerializeToString())


def _keep_only(output: str, graph: onnx.GraphProto) -> None:
    needed = {output}
    for node in list(graph.node)[::-1]:
        if needed.intersection(node.output):
            needed.update(node.input)
        else:
            graph.node.remove(node)
    for weight in [weight for weight in graph.initializer if weight.name not in needed]:
        graph.initializer.remove(weight)
