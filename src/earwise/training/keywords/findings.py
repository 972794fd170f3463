"""Fitting a trained keyword model's threshold, and scoring it for the report."""

import logging
from collections.abc import Iterable

import msgspec
import torch

from earwise.evaluation.examples import sound_of
from earwise.evaluation.false_alarms import lead_for_rate
from earwise.evaluation.findings import KeywordFindings
from earwise.evaluation.keyword_metrics import LOWEST_THRESHOLD, KeywordTally
from earwise.networks.keyword_conv import KeywordConv
from earwise.runtime.metadata import Spotting
from earwise.runtime.phone_decoder import Run
from earwise.runtime.spotter import events_in, lead_of, score_of
from earwise.training.frames import Frames
from earwise.training.keywords.task import KeywordTask
from earwise.training.loop import Outcome
from earwise.units import FRAME_RATE, Floats

log = logging.getLogger(__name__)

_HOUR_FRAMES = 3_600 * FRAME_RATE


class Calibrated:
    """The threshold meets `decoder.false_alarms` in the background and in the user's negatives."""

    @torch.no_grad()
    def __init__(self, task: KeywordTask) -> None:
        self._task, held_out = task, task.material.held_out_negatives
        # Below the bar that it was trained to, a part of a word would pass for the whole.
        rate, leads = task.recipe.decoder.false_alarms * len(task.material.words), [0.0]
        self._background: list[Run] = []
        self._background_frames = 0
        if scores := task.background_scores():
            self._background = self._events(scores)
            self._background_frames = len(task.material.background.held_out) * task.network.stride
            leads.append(_lead_for(self._background, self._background_frames, rate))
        elif isinstance(task.network, KeywordConv) and task.network.fixed:
            log.warning("The built-in background is for another encoder, so it was not used.")
        elif not held_out.count:
            log.warning(
                "This model suits clips, and other speech will set it off. For that, keep the "
                "default recipe and start, or give an hour or more of --negatives."
            )
        scored = task.frame_scores(task.network, held_out)
        self._own = {number: self._events([scores]) for number, scores in scored}
        if held_out.count:
            own = [event for events in self._own.values() for event in events]
            leads.append(_lead_for(own, held_out.count, rate))
            hours = held_out.count / _HOUR_FRAMES
            log.info(f"Fitted to {rate:g} false alarms an hour on {hours:.1f} h of negatives.")
        self._rise = max(leads)
        bars = [bar + self._rise / task.spotting.slope for bar in task.spotting.bars]
        self.spotting: Spotting = msgspec.structs.replace(task.spotting, bars=bars)

    def _events(self, scores: Iterable[Floats]) -> list[Run]:
        spotting = msgspec.structs.replace(self._task.spotting, threshold=LOWEST_THRESHOLD)
        return events_in(scores, self._task.matcher, spotting)

    def _rescored(self, event: Run, first_frame: int = 0) -> Run:
        score = score_of(lead_of(event.score) - self._rise)
        return Run(event.label, first_frame + event.start, first_frame + event.end, score)

    @torch.no_grad()
    def findings(self, clips: Frames, part: str, parameters: int, end: Outcome) -> KeywordFindings:
        material = self._task.material
        tally = KeywordTally(material.labels, self.spotting)
        heard = self._task.heard(self._task.network, clips)
        for clip, number, each in zip(clips.utterances, clips.first_targets, heard, strict=True):
            tally.add_clip(clip, material.classes[number], each)
        for number, events in self._own.items():
            clip, first = material.held_out_origins[number]
            seconds = material.held_out_negatives.lengths[number] / FRAME_RATE
            tally.add_negative(
                clip.source.path, [self._rescored(e, first) for e in events], seconds
            )
        if not self._own:
            events = list(map(self._rescored, self._background))
            tally.add_negative(None, events, self._background_frames / FRAME_RATE)
        scores = tally.scores(f"{len(heard)} clips of {part}")
        return KeywordFindings(
            scores=scores,
            words=len(material.labels),
            negatives="your held-out negatives" if self._own else "the built-in background",
            sounds=list(map(sound_of, scores.worst_mistakes)),
            parameters=parameters,
            best_step=end.state.best_step,
            interrupted=end.interrupted,
        )


def _lead_for(events: list[Run], frames: int, rate: float) -> float:
    leads = [lead_of(event.score) for event in events]
    return lead_for_rate(leads, frames / _HOUR_FRAMES, rate, lead_of(LOWEST_THRESHOLD))
