"""Starting from another model's weights."""

import logging

from earwise.errors import EarwiseError
from earwise.runtime.built_in import BUILT_IN
from earwise.runtime.model_file import ModelFile
from earwise.training.export import read_weights
from earwise.training.tasks import SpeechTask

log = logging.getLogger(__name__)


def warm_start(task: SpeechTask, init: ModelFile, labels: list[str]) -> None:
    earlier, weights = read_weights(init.path), task.network.state_dict()
    same_classes = init.metadata.labels == labels and all(
        name in earlier and earlier[name].shape == weight.shape
        for name, weight in weights.items()
        if name.startswith("head.")
    )
    for name, weight in weights.items():
        if not weight.is_floating_point() or (name.startswith("head.") and not same_classes):
            continue
        if name not in earlier or earlier[name].shape != weight.shape:
            raise EarwiseError(
                f"{init.path}: its network has another shape than these settings give ({name}). "
                "Leave out the --set that changes it, or leave out --init."
            )
        weights[name] = earlier[name]
    task.network.load_state_dict(weights)
    if not same_classes:
        task.start_head(earlier, len(init.metadata.labels))
    is_built_in = init.path in BUILT_IN.values()
    source = "the built-in model (--init none would not)" if is_built_in else init.path
    log.info("Starting from %s%s.", source, "" if same_classes else ", with a new output layer")
