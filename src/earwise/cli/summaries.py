"""Results as text for people, or as JSON."""

import json
from collections.abc import Iterator

import msgspec

from earwise.evaluation.findings import Scores
from earwise.evaluation.keyword_metrics import KeywordScores, TradeOff
from earwise.evaluation.phone_metrics import PhoneScores
from earwise.evaluation.speaker_metrics import Mistaken, SpeakerScores
from earwise.runtime.metadata import Metadata
from earwise.workflows.inspect import DataSummary

_BAR_WIDTH = 30


def show(result: Scores | DataSummary | Metadata, as_json: bool) -> None:
    if as_json:
        print(json.dumps(msgspec.to_builtins(result), ensure_ascii=False))
    elif isinstance(result, PhoneScores):
        print(*_scores(result), sep="\n")
    elif isinstance(result, SpeakerScores):
        print(*_speaker_scores(result), sep="\n")
    elif isinstance(result, KeywordScores):
        print(*_keyword_scores(result), sep="\n")
    elif isinstance(result, DataSummary):
        print(*_data(result), sep="\n")
    else:
        print(*_model(result), sep="\n")


def headline(scores: Scores) -> str:
    if isinstance(scores, PhoneScores):
        return f"Frame accuracy {scores.frame_accuracy:.3f} on {scores.scored}."
    if isinstance(scores, KeywordScores):
        return f"Accuracy {scores.accuracy:.3f} on {scores.scored}."
    return f"Top-1 accuracy {scores.top_1:.3f} on {scores.scored}."


def _speaker_scores(scores: SpeakerScores) -> Iterator[str]:
    yield f"Scored {scores.scored}: {scores.clips:,} clips, {scores.strangers:,} of strangers."
    figures = {
        "Top-1 accuracy": scores.top_1,
        "Top-5 accuracy": scores.top_5,
        "Equal error rate": scores.equal_error_rate,
        "Open-set error": scores.open_set_error,
    }
    yield from (f"{name:<18}{value:.4f}" for name, value in figures.items() if value is not None)
    yield from _confused("person", scores.most_confused)


def _keyword_scores(scores: KeywordScores) -> Iterator[str]:
    def row(point: TradeOff) -> str:
        missed = "" if point.missed is None else f"{point.missed:.1%}"
        alarms = f"{point.false_alarms:>14}{point.false_alarms_per_hour or 0:>9.2f}"
        return f"  {point.threshold:<9.5f}{missed:>8}{alarms * bool(scores.negative_hours)}"

    yield f"Scored {scores.scored}: {scores.clips:,} clips."
    yield f"Accuracy  {scores.accuracy:.4f}"
    counted = f"  False alarms  An hour, of {scores.negative_hours:.2f} hours"
    yield "  Threshold  Missed" + counted * bool(scores.negative_hours)
    yield row(scores.at_threshold) + "  (in use)"
    yield from map(row, scores.trade_off)
    yield from _confused("word", scores.most_confused)
    if scores.worst_mistakes:
        yield "Worst mistakes:"
    for each in scores.worst_mistakes:
        place = f"{each.file} at {each.start:.2f} s"
        yield f"  {each.truth} -> {each.answer} (score {each.score:.3f}): {place}"


def _confused(kind: str, pairs: list[Mistaken]) -> Iterator[str]:
    if pairs:
        yield f"Most confused ({kind} -> answer):"
    for pair in pairs:
        names = f"{pair.truth} -> {pair.answer}"
        yield f"  {names:<28}{pair.clips:>5,} clips, {pair.share:.1%} of {pair.truth}"


def _scores(scores: PhoneScores) -> Iterator[str]:
    yield f"Scored {scores.scored}: {scores.utterances:,} utterances, {scores.frames:,} frames."
    yield f"Frame accuracy    {scores.frame_accuracy:.4f}"
    if scores.phone_error_rate is not None:
        counted = "silence left out" if scores.silence_left_out else "every class counted"
        yield f"Phone error rate  {scores.phone_error_rate:.4f} ({counted})"
    if scores.boundary_error_ms is not None:
        close = f"{scores.boundaries_within_20_ms:.1%} within 20 ms"
        yield f"Boundary error    {scores.boundary_error_ms:.1f} ms ({close})"
    if scores.most_confused:
        yield "Most confused (label -> answer):"
    for pair in scores.most_confused:
        names = f"{pair.truth} -> {pair.answer}"
        yield f"  {names:<14}{pair.frames:>8,} frames, {pair.share:.1%} of {pair.truth}"


def _data(data: DataSummary) -> Iterator[str]:
    yield f"Layout    {data.layout}, in {data.root}"
    yield f"Hours     {data.hours:.2f}"
    yield f"Speakers  {data.speakers or 'unknown'}"
    for name, part in data.parts.items():
        yield (
            f"  {name:<6}{part.utterances:>7,} utterances ({part.labelled:,} labelled), "
            f"{part.hours:.2f} hours, {part.speakers or 'unknown'} speakers"
        )
    if total := sum(data.class_frames.values()):
        yield f"Classes   {len(data.class_frames)}"
        most = max(data.class_frames.values())
        for name, frames in sorted(data.class_frames.items(), key=lambda item: -item[1]):
            bar = "#" * round(_BAR_WIDTH * frames / most)
            yield f"  {name:<6}{frames:>11,} frames {frames / total:6.1%} {bar}".rstrip()
    yield f"Problems  {len(data.problems) or 'none'}"
    yield from (f"  {problem}" for problem in data.problems)


def _model(model: Metadata) -> Iterator[str]:
    data = model.trained_on
    takes = ["audio"] * bool(model.sample_rate) + [str(model.features)] * bool(model.features)
    yield f"Task        {model.task} (format version {model.format_version})"
    yield f"Recipe      {model.recipe['name']}, {model.parameters:,} parameters"
    yield f"Takes       {', or '.join(takes)}"
    if model.sample_rate:
        yield f"Looks ahead up to {model.look_ahead_seconds:g} s"
    yield (
        f"Trained on  {data.layout}: {data.utterances:,} utterances, {data.hours:.2f} hours, "
        f"{data.speakers or 'unknown'} speakers; {len(data.held_out):,} more held out"
    )
    if model.enrolment:
        yield f"Threshold   a cosine of {model.enrolment.threshold:.3f}"
    yield f"Labels      {len(model.labels)}: {' '.join(model.labels)}"
