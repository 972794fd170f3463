"""Scoring a run's best weights for its report."""

import heapq

import torch

from earwise.evaluation.examples import example_of
from earwise.evaluation.findings import Findings, SpeakerFindings
from earwise.evaluation.phone_metrics import PhoneTally, track_of
from earwise.evaluation.speaker_metrics import SpeakerTally
from earwise.runtime.metadata import Metadata
from earwise.runtime.phone_decoder import PhoneDecoder
from earwise.training.frames import Frames
from earwise.training.loop import Outcome
from earwise.training.phones import PhoneTask, utterance_logits
from earwise.training.speakers import SpeakerTask
from earwise.training.tasks import SpeechTask

_EXAMPLES = 4


def sample_to_report(task: SpeechTask) -> tuple[Frames, str]:
    if task.valid_sample.count:
        return task.valid_sample, "the validation split"
    return task.train_sample, "the training data, as nothing was held out"


@torch.no_grad()
def findings_of(
    metadata: Metadata, task: PhoneTask | SpeakerTask, outcome: Outcome, frames: Frames, part: str
) -> Findings | SpeakerFindings:
    if isinstance(task, PhoneTask):
        return _of_phones(metadata, task, outcome, frames, part)
    return _of_speakers(metadata, task, outcome, frames, part)


def _of_speakers(
    metadata: Metadata, task: SpeakerTask, outcome: Outcome, clips: Frames, part: str
) -> SpeakerFindings:
    tally = SpeakerTally(metadata.labels)
    rows = task.clip_scores(task.network, clips).numpy()
    for person, scores in zip(clips.first_targets.tolist(), rows, strict=True):
        tally.add(person, scores)
    return SpeakerFindings(
        scores=tally.scores(f"{len(rows)} clips of {part}"),
        people=len(metadata.labels),
        parameters=metadata.parameters,
        best_step=outcome.state.best_step,
        interrupted=outcome.interrupted,
    )


def _of_phones(
    metadata: Metadata, task: PhoneTask, outcome: Outcome, frames: Frames, part: str
) -> Findings:
    labels = metadata.labels
    in_order = not metadata.features or metadata.features.kind != "shuffled rows"
    tally = PhoneTally(
        labels, labels.index(metadata.silence) if metadata.silence else None, in_order
    )
    ranked = []
    for number, utterance in enumerate(frames.utterances):
        assert utterance.track
        scores = utterance_logits(task.network, frames, number).log_softmax(dim=1).cpu().numpy()
        answer = track_of(PhoneDecoder(metadata.decoding).push(scores, last=True))
        ranked.append((tally.add(utterance.track, answer), number, answer))
    examples = [
        example_of(
            frames.utterances[number],
            frames.features_at(frames.places_of(number)).cpu().numpy(),
            answer,
            labels,
        )
        for _, number, answer in heapq.nsmallest(_EXAMPLES if in_order else 0, ranked)
    ]
    return Findings(
        scores=tally.scores(f"{tally.utterances} utterances of {part}"),
        labels=labels,
        confusions=tally.confusions.tolist(),
        examples=examples,
        parameters=metadata.parameters,
        best_step=outcome.state.best_step,
        interrupted=outcome.interrupted,
    )
