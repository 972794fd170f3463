"""Starting from another model's weights."""

import logging

from earwise.corpora.corpus import Corpus
from earwise.errors import EarwiseError
from earwise.runtime.model_file import ModelFile
from earwise.training.export import read_weights
from earwise.training.phones import PhoneNetwork

log = logging.getLogger(__name__)


def warm_start(network: PhoneNetwork, init: ModelFile, corpus: Corpus) -> None:
    """The output layer is kept only where the classes are the same."""
    same_classes = init.metadata.labels == list(corpus.classes)
    earlier = read_weights(init.path)
    weights = network.state_dict()
    for name, weight in weights.items():
        if not weight.is_floating_point() or (name.startswith("head.") and not same_classes):
            continue
        if name not in earlier or earlier[name].shape != weight.shape:
            raise EarwiseError(
                f"{init.path}: its network has another shape than these settings give ({name}). "
                "Leave out the --set that changes it, or leave out --init."
            )
        weights[name] = earlier[name]
    network.load_state_dict(weights)
    log.info("Starting from %s%s.", init.path, "" if same_classes else ", with a new output layer")
