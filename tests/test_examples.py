import re
import runpy

import numpy as np
import pytest
from support import OUTSIDE, ROOT, needs_outside_files

from earwise.evaluation.history import read_history


def test_gradient_descent_reaches_the_least_squares_fit(tmp_path, capsys):
    runpy.run_path(ROOT / "examples/gradient_descent.py")["main"](tmp_path / "fit.png")
    found = re.search(r"b = (\S+), c = (\S+)", capsys.readouterr().out).groups()
    x = np.linspace(-np.pi / 4, np.pi / 4, 2_000)
    best = np.linalg.lstsq(np.stack([x**2, x**4], axis=1), np.cos(x) - 1, rcond=None)[0]
    assert list(map(float, found)) == pytest.approx(best, abs=1e-4)
    assert (tmp_path / "fit.png").exists()


@needs_outside_files
def test_mnist_learns_on_earwises_loop(tmp_path):
    images, labels = sorted(OUTSIDE.glob("sample/mnist/*.gz"))
    runpy.run_path(ROOT / "examples/mnist.py")["main"](images, labels, tmp_path)
    history = read_history(tmp_path / "metrics.jsonl")
    assert history[-1].epoch == 5 and history[-1].valid_accuracy > 0.5
    assert (tmp_path / "loss.png").exists()
