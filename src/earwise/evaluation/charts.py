"""The report's curves, as SVG. Users' text never enters them; the page holds the legends."""

import io
from collections.abc import Sequence

from matplotlib.figure import Figure

from earwise.evaluation.history import Measurement

COLOURS = "#1f6feb", "#d1580a", "#1a7f37", "#8250df", "#bf3989", "#57606a", "#9a6700", "#0a8f9c"
_PANELS = {
    "Loss": {"valid_loss": "o-", "train_loss": "--", "loss": ":"},
    "Frame accuracy": {"valid_accuracy": "o-", "train_accuracy": "--"},
    "Learning rate": {"rate": "-"},
}


def colour(run: int) -> str:
    return COLOURS[run % len(COLOURS)]


def curves(histories: Sequence[list[Measurement]]) -> str:
    """One run is drawn against epochs. Several are drawn against minutes, which they share."""
    figure = Figure(figsize=(12, 3.4))
    figure.subplots_adjust(left=0.05, right=0.99, bottom=0.15, top=0.9, wspace=0.25)
    alone = len(histories) == 1
    for axes, (title, lines) in zip(figure.subplots(1, 3), _PANELS.items(), strict=True):
        for run, history in enumerate(histories):
            for field, style in lines.items():
                rows = [row for row in history if getattr(row, field) is not None]
                along = [row.epoch if alone else row.seconds / 60 for row in rows]
                values = [getattr(row, field) for row in rows]
                axes.plot(along, values, style, color=colour(run), markersize=3, linewidth=1.3)
        axes.set(title=title, xlabel="Epochs" if alone else "Minutes")
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
    svg = io.StringIO()
    figure.savefig(svg, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return svg.getvalue()
