"""The report's curves, as SVG. Users' text never enters them; the page holds the legends."""

import io
from collections.abc import Sequence
from statistics import NormalDist

from matplotlib.figure import Figure

from earwise.evaluation.history import Measurement
from earwise.evaluation.keyword_metrics import TradeOff

COLOURS = "#1f6feb", "#d1580a", "#1a7f37", "#8250df", "#bf3989", "#57606a", "#9a6700", "#0a8f9c"
_DET_TICKS = 0.0001, 0.001, 0.01, 0.05, 0.2, 0.5
_PANELS = {
    "Loss": {"valid_loss": "o-", "train_loss": "--", "loss": ":"},
    "Accuracy": {"valid_accuracy": "o-", "train_accuracy": "--"},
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
    return _svg(figure)


def det_curves(curves: Sequence[list[tuple[float, float]]]) -> str:
    """False rejects against false accepts, on axes that make normal scores a straight line."""

    def placed(share: float) -> float:
        return NormalDist().inv_cdf(min(max(share, _DET_TICKS[0] / 10), 0.99))

    figure = Figure(figsize=(4.8, 4.6))
    figure.subplots_adjust(left=0.16, right=0.96, bottom=0.12, top=0.97)
    axes, ticks = figure.subplots(), list(map(placed, _DET_TICKS))
    ends, names = (ticks[0], ticks[-1]), [f"{100 * tick:g}" for tick in _DET_TICKS]
    axes.plot(ends, ends, ":", color="grey", linewidth=0.8)
    for run, curve in enumerate(curves):
        accepts, rejects = ([placed(point[side]) for point in curve] for side in (0, 1))
        axes.plot(accepts, rejects, ".-", color=colour(run), linewidth=1.3, markersize=3)
    axes.set(xticks=ticks, xticklabels=names, xlabel="Others accepted (%)", xlim=ends)
    axes.set(yticks=ticks, yticklabels=names, ylabel="Right person rejected (%)", ylim=ends)
    axes.grid(alpha=0.25)
    return _svg(figure)


def trade_offs(runs: Sequence[list[TradeOff]]) -> str:
    figure = Figure(figsize=(4.8, 3.6))
    figure.subplots_adjust(left=0.14, right=0.96, bottom=0.15, top=0.96)
    axes = figure.subplots()
    for run, points in enumerate(runs):
        alarms = [point.false_alarms_per_hour or 0 for point in points]
        missed = [100 * (point.missed or 0) for point in points]
        axes.plot(alarms, missed, ".-", color=colour(run), linewidth=1.3, clip_on=False)
    axes.set_xscale("symlog", linthresh=1)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set(xlabel="False alarms an hour", ylabel="Missed (%)", xlim=(0, None))
    axes.set_ylim(0, max(1, axes.get_ylim()[1]))
    axes.grid(alpha=0.25)
    return _svg(figure)


def _svg(figure: Figure) -> str:
    svg = io.StringIO()
    figure.savefig(svg, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return svg.getvalue()
