"""Reading a run's curves, in plain words."""

from typing import Any, NamedTuple

from earwise.evaluation.history import Measurement

_LEAST_VALIDATIONS = 3
_LOSS_RISE = 1.03
_ACCURACY_GAIN = 0.003
_WIDE_GAP = 0.05
_GOOD_FIT = 0.95
_NO_BETTER_THAN_GUESSING = 0.02


class Diagnosis(NamedTuple):
    verdict: str
    evidence: str
    advice: str


class _Point(NamedTuple):
    epoch: float
    train_accuracy: float
    valid_loss: float
    valid_accuracy: float


def diagnose(
    history: list[Measurement], recipe: dict[str, Any], commonest_share: float
) -> Diagnosis:
    """`commonest_share` is the accuracy of always answering the commonest class."""
    points = [
        _Point(row.epoch, row.train_accuracy or 0, row.valid_loss, row.valid_accuracy or 0)
        for row in history
        if row.valid_loss is not None
    ]
    if not points:
        return Diagnosis(
            "Nothing was held out, so overfitting cannot be seen.",
            "The figures on this page are for data that the model was trained on.",
            "Choose settings in a run that has a validation split, then train on everything.",
        )
    if len(points) < _LEAST_VALIDATIONS:
        return Diagnosis(
            "The run was too short to judge.",
            f"It was scored {len(points)} time(s).",
            "Train for longer: add --resume and a larger budget.",
        )
    last, earlier = points[-1], points[int(0.7 * (len(points) - 1))]
    lowest = min(points, key=lambda point: point.valid_loss)
    gain = last.valid_accuracy - earlier.valid_accuracy
    fit = (
        f"It gets {last.train_accuracy:.1%} of its training data right, "
        f"and {last.valid_accuracy:.1%} of held-out data."
    )
    if (
        last.valid_loss > _LOSS_RISE * lowest.valid_loss
        and last.train_accuracy > lowest.train_accuracy
    ):
        return Diagnosis(
            f"The run overfits from about epoch {lowest.epoch:.3g}.",
            f"Validation loss rose from {lowest.valid_loss:.3f} there to {last.valid_loss:.3f} "
            f"as training accuracy went on rising. {fit} The model file holds the best weights.",
            _against_overfitting(recipe),
        )
    if gain > _ACCURACY_GAIN:
        return Diagnosis(
            "The run was still improving.",
            f"Validation accuracy rose by {100 * gain:.1f} points after epoch {earlier.epoch:.3g}. "
            + fit,
            "Train for longer: give a larger budget, in a new run or with --resume.",
        )
    if last.train_accuracy < commonest_share + _NO_BETTER_THAN_GUESSING:
        return Diagnosis(
            "The run underfits: it has learned next to nothing.",
            f"{fit} Always answering the commonest class gets {commonest_share:.1%}.",
            f"Try a tenth of, or ten times, --set rate={recipe['optimiser']['rate']:g}, "
            "and check that the labels fit the recordings.",
        )
    if last.train_accuracy - last.valid_accuracy > _WIDE_GAP:
        level = next(p for p in points if p.valid_accuracy > last.valid_accuracy - _ACCURACY_GAIN)
        return Diagnosis(
            f"The run overfits from about epoch {level.epoch:.3g}.",
            f"Validation accuracy levelled off there, well below training accuracy. {fit}",
            _against_overfitting(recipe),
        )
    if last.train_accuracy < _GOOD_FIT:
        return Diagnosis(
            "The run underfits.",
            f"Both accuracies have levelled off, close together. {fit}",
            _against_underfitting(recipe),
        )
    return Diagnosis(
        "The run has converged.", fit, "Nothing needs changing. More varied data may still help."
    )


def _against_overfitting(recipe: dict[str, Any]) -> str:
    strength = min(3, recipe["augment"]["strength"] + 0.5)
    return (
        "More data helps most. Otherwise augment more (--set "
        f"strength={strength:g}), raise dropout or weight_decay, or use a smaller network."
    )


def _against_underfitting(recipe: dict[str, Any]) -> str:
    network = recipe["network"]
    if "context" in network:
        larger = f"more context (--set context={network['context'] + 8}), wider layers"
    else:
        larger = f"a wider network (--set width={network['width'] * 3 // 2})"
    return f"Give it {larger} or less dropout, or raise the learning rate."
