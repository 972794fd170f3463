"""Gradient descent in NumPy alone: fit 1 + b x² + c x⁴ to cos x.

python examples/gradient_descent.py [PICTURE.png]
"""

import sys

import numpy as np
from matplotlib.figure import Figure

RATE, STEPS = 1e-3, 4_000


def main(picture: str = "gradient_descent.png") -> None:
    x = np.linspace(-np.pi / 4, np.pi / 4, 2_000)
    wanted = np.cos(x)
    b, c = -10.0, 20.0
    for step in range(STEPS):
        error = 1 + b * x**2 + c * x**4 - wanted
        if step % 500 == 0:
            print(f"step {step:4}: loss {np.sum(error**2):.3g}")
        # The loss is the sum of error², so its slope along b is the sum of 2 · error · x².
        b -= RATE * np.sum(2 * error * x**2)
        c -= RATE * np.sum(2 * error * x**4)
    print(f"b = {b:.5f}, c = {c:.5f}")

    figure = Figure()
    axes = figure.subplots()
    axes.plot(x, wanted, linewidth=5, alpha=0.4, label="cos x")
    axes.plot(x, 1 + b * x**2 + c * x**4, "--", label=f"1 {b:+.4f} x² {c:+.4f} x⁴")
    axes.legend()
    figure.savefig(picture)


if __name__ == "__main__":
    main(*sys.argv[1:])
