"""The baseline: `libriphone-mlp` as a plain float32 DataLoader loop, using nothing of Earwise.

    python benchmarks/plain_mlp.py LIBRIPHONE [--steps 200 | --minutes 0.5 1.5 5]

With --steps it times that many and scales to ten epochs, which is the time called T. Otherwise it
prints the minutes and the validation accuracy after each epoch, or at each of --minutes. Loading
and validating are not counted. Like the course's script it stores every window, which takes 8 GB.
"""

import argparse
import random
import time
from itertools import islice
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader, TensorDataset

CONTEXT, WIDTH, CLASSES = 9, 39, 41
BATCH, EPOCHS, WARMUP_STEPS = 1024, 10, 10


def stored_windows(root: Path, names: list[str], labels: dict[str, Tensor]) -> TensorDataset:
    targets = torch.cat([labels[name] for name in names])
    windows = torch.empty(len(targets), (2 * CONTEXT + 1) * WIDTH)
    row = 0
    for name in names:
        frames = torch.load(root / "feat/train" / f"{name}.pt", weights_only=True)
        places = torch.arange(len(frames))[:, None] + torch.arange(-CONTEXT, CONTEXT + 1)
        windows[row : row + len(frames)] = frames[places.clamp(0, len(frames) - 1)].flatten(1)
        row += len(frames)
    return TensorDataset(windows, targets)


def load(root: Path) -> tuple[TensorDataset, TensorDataset]:
    rows = map(str.split, (root / "train_labels.txt").read_text().splitlines())
    labels = {name: torch.tensor(list(map(int, numbers))) for name, *numbers in rows}
    names = (root / "train_split.txt").read_text().split()
    random.Random(1337).shuffle(names)
    cut = int(0.8 * len(names))
    return stored_windows(root, names[:cut], labels), stored_windows(root, names[cut:], labels)


def build_network() -> nn.Module:
    layers: list[nn.Module] = []
    for inputs in ((2 * CONTEXT + 1) * WIDTH, 1024, 1024):
        layers += [nn.Linear(inputs, 1024), nn.ReLU(), nn.BatchNorm1d(1024), nn.Dropout(0.35)]
    return nn.Sequential(*layers, nn.Linear(1024, CLASSES))


@torch.no_grad()
def accuracy(network: nn.Module, data: TensorDataset) -> float:
    network.eval()
    right = sum(int((network(x).argmax(1) == y).sum()) for x, y in DataLoader(data, BATCH))
    network.train()
    return right / len(data)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("libriphone", type=Path)
    parser.add_argument("--steps", type=int)
    parser.add_argument("--minutes", type=float, nargs="+")
    arguments = parser.parse_args()
    train, valid = load(arguments.libriphone)
    network = build_network()
    loader = DataLoader(train, BATCH, shuffle=True)
    optimiser = torch.optim.AdamW(network.parameters(), 1e-4, weight_decay=0.01)
    schedule = torch.optim.lr_scheduler.CosineAnnealingWarmRestarts(optimiser, 8, 2, 5e-5)

    def learn(windows: Tensor, targets: Tensor) -> None:
        optimiser.zero_grad()
        nn.functional.cross_entropy(network(windows), targets).backward()
        optimiser.step()

    if arguments.steps:
        batches = iter(loader)
        for batch in islice(batches, WARMUP_STEPS):
            learn(*batch)
        start = time.perf_counter()
        for batch in islice(batches, arguments.steps):
            learn(*batch)
        rate = arguments.steps * BATCH / (time.perf_counter() - start)
        print(f"{rate:,.0f} frames/s; T = {EPOCHS * len(train) / rate / 60:.1f} minutes")
        return
    marks, start = arguments.minutes, time.perf_counter()

    def show_accuracy() -> None:
        nonlocal start
        seconds = time.perf_counter() - start
        print(f"{seconds / 60:.2f} {accuracy(network, valid):.4f}", flush=True)
        start = time.perf_counter() - seconds

    for _ in range(EPOCHS):
        for batch in loader:
            learn(*batch)
            if marks and time.perf_counter() - start > 60 * marks[0]:
                show_accuracy()
                if not (marks := marks[1:]):
                    return
        schedule.step()
        if not marks:
            show_accuracy()


if __name__ == "__main__":
    main()
