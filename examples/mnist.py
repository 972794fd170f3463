"""A task of your own on Earwise's loop: a 784-512-512-10 network for MNIST's digits.

    python examples/mnist.py IMAGES-idx3-ubyte.gz LABELS-idx1-ubyte.gz OUT

The last tenth of the images is held out. OUT gets loss.png, the metrics and the checkpoint.
"""

import gzip
import sys
from pathlib import Path

import numpy as np
import torch
from matplotlib.figure import Figure
from torch import Tensor, nn

from earwise.training.loop import fit
from earwise.training.optimisers import OptimiserSettings
from earwise.training.settings import Budget, LoopSettings
from earwise.training.task import Batch, Score

BATCH = 64
MEAN, DEVIATION = 0.1307, 0.3081


class Digits:
    """All that the loop asks for: `steps_per_epoch`, `batch`, `loss` and `score`."""

    def __init__(self, images: Tensor, labels: Tensor) -> None:
        self.images, self.labels = images, labels
        self.training = len(images) * 9 // 10
        self.steps_per_epoch = -(-self.training // BATCH)

    def batch(self, step: int, progress: float) -> Batch:
        epoch, number = divmod(step, self.steps_per_epoch)
        order = torch.randperm(self.training, generator=torch.Generator().manual_seed(epoch))
        chosen = order[number * BATCH :][:BATCH]
        return Batch((self.images[chosen],), self.labels[chosen])

    def loss(self, logits: Tensor, targets: Tensor) -> Tensor:
        return nn.functional.cross_entropy(logits, targets)

    def score(self, network: nn.Module) -> tuple[Score, Score]:
        def on(part: slice) -> Score:
            logits, labels = network(self.images[part]), self.labels[part]
            accuracy = (logits.argmax(dim=1) == labels).float().mean()
            return Score(float(self.loss(logits, labels)), float(accuracy))

        return on(slice(min(1_000, self.training))), on(slice(self.training, None))


def read_idx(path: str, header_bytes: int) -> Tensor:
    content = gzip.decompress(Path(path).read_bytes())
    return torch.tensor(np.frombuffer(content, np.uint8, offset=header_bytes))


def main(images_file: str, labels_file: str, out: str) -> None:
    images = (read_idx(images_file, 16).view(-1, 784) / 255 - MEAN) / DEVIATION
    digits = Digits(images, read_idx(labels_file, 8).long())
    torch.manual_seed(0)
    network = nn.Sequential(
        nn.Linear(784, 512), nn.ReLU(), nn.Linear(512, 512), nn.ReLU(), nn.Linear(512, 10)
    )
    settings = LoopSettings(
        optimiser=OptimiserSettings(kind="sgd", rate=1e-3), budget=Budget(epochs=5)
    )
    state = fit(network, digits, settings, Path(out)).state
    print(f"Validation accuracy {state.best_accuracy:.3f}")

    figure = Figure()
    axes = figure.subplots()
    axes.plot([row.epoch for row in state.history], [row.loss for row in state.history])
    axes.set(xlabel="Epochs", ylabel="Training loss")
    figure.savefig(Path(out, "loss.png"))


if __name__ == "__main__":
    main(*sys.argv[1:])
