"""Train small speech classifiers on your own data, and run them without PyTorch.

The public names load on first use, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from earwise.errors import EarwiseError, require

if TYPE_CHECKING:
    from earwise.evaluation.picture import plot
    from earwise.evaluation.report import report
    from earwise.timeline.segment import Segment
    from earwise.timeline.timeline import Timeline
    from earwise.training.train import train
    from earwise.workflows.align import align
    from earwise.workflows.enroll import enroll
    from earwise.workflows.evaluate import evaluate
    from earwise.workflows.inspect import inspect
    from earwise.workflows.model import Model, load
    from earwise.workflows.phrases import phrases
    from earwise.workflows.predict import predict

__version__ = "0.1.0"
__all__ = [
    "EarwiseError",
    "Model",
    "Segment",
    "Timeline",
    "align",
    "enroll",
    "evaluate",
    "inspect",
    "load",
    "phrases",
    "plot",
    "predict",
    "report",
    "train",
]

_MODULES = {
    "Model": "workflows.model",
    "Segment": "timeline.segment",
    "Timeline": "timeline.timeline",
    "align": "workflows.align",
    "enroll": "workflows.enroll",
    "evaluate": "workflows.evaluate",
    "inspect": "workflows.inspect",
    "load": "workflows.model",
    "phrases": "workflows.phrases",
    "plot": "evaluation.picture",
    "predict": "workflows.predict",
    "report": "evaluation.report",
    "train": "training.train",
}
_NEEDS = {
    "train": ("train", "Training", ("torch", "safetensors", "matplotlib", "jinja2")),
    "plot": ("plot", "A picture", ("matplotlib",)),
    "report": ("plot", "A report", ("matplotlib", "jinja2")),
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'earwise' has no attribute '{name}'")
    if name in _NEEDS:
        extra, purpose, modules = _NEEDS[name]
        for module in modules:
            require(module, extra=extra, purpose=purpose)
    return getattr(import_module(f"earwise.{_MODULES[name]}"), name)
