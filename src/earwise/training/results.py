"""What a run leaves behind: the model file, the findings and the report."""

import heapq
from dataclasses import dataclass
from pathlib import Path

import msgspec
import torch

from earwise.audio.windows import MARGIN_SAMPLES, WINDOW_SAMPLES
from earwise.corpora.corpus import Corpus
from earwise.corpora.split import Split, fingerprint
from earwise.evaluation.examples import example_of
from earwise.evaluation.findings import Findings
from earwise.evaluation.phone_metrics import PhoneScores, PhoneTally, track_of
from earwise.evaluation.report import render
from earwise.files import write_text
from earwise.networks.front_ends import FrontEnd
from earwise.runtime import run_files
from earwise.runtime.metadata import Decoding, Metadata, TrainingData
from earwise.runtime.phone_decoder import PhoneDecoder
from earwise.training.export import export
from earwise.training.frames import Frames
from earwise.training.graphs import stepping_of
from earwise.training.loop import Outcome
from earwise.training.phones import PhoneTask, utterance_logits
from earwise.training.recipe import Recipe, tables_of
from earwise.units import FRAME_RATE, FRAME_SAMPLES, HOP_SAMPLES, SAMPLE_RATE

_EXAMPLES = 4


@dataclass(frozen=True)
class TrainedRun:
    folder: Path
    steps: int
    scores: PhoneScores
    """Of a sample of the validation split, or of the training data if nothing was held out."""

    @property
    def model(self) -> Path:
        return self.folder / run_files.MODEL

    @property
    def report(self) -> Path:
        return self.folder / run_files.REPORT

    def __fspath__(self) -> str:
        return str(self.folder)


def describe(
    recipe: Recipe,
    corpus: Corpus,
    task: PhoneTask,
    front_end: FrontEnd,
    train: Frames,
    split: Split,
) -> Metadata:
    assert recipe.decoder.least_frames
    stepping, look_ahead = stepping_of(front_end, task.network), WINDOW_SAMPLES + MARGIN_SAMPLES
    if stepping:  # from the end of a step's first frame to the last sample that it reads
        look_ahead = (
            stepping.step_frames + stepping.delay_frames - 2
        ) * HOP_SAMPLES + FRAME_SAMPLES
    return Metadata(
        task="phones",
        labels=list(corpus.classes),
        silence=corpus.silence,
        sample_rate=SAMPLE_RATE if front_end.extract else None,
        features=corpus.features,
        frame_rate=FRAME_RATE,
        look_ahead_seconds=look_ahead / SAMPLE_RATE,
        stepping=stepping,
        decoding=Decoding(recipe.decoder.least_frames, recipe.decoder.switch_cost),
        parameters=sum(weight.numel() for weight in task.network.parameters()),
        recipe=tables_of(recipe),
        trained_on=TrainingData(
            layout=corpus.layout,
            utterances=len(train.utterances),
            speakers=len({utterance.speaker for utterance in train.utterances} - {None}),
            hours=round(train.real_count / FRAME_RATE / 3600, 3),
            held_out=[fingerprint(utterance) for utterance in split.valid],
        ),
    )


def write_results(
    folder: Path,
    name: str,
    metadata: Metadata,
    task: PhoneTask,
    front_end: FrontEnd,
    outcome: Outcome,
) -> PhoneScores:
    export(folder / run_files.MODEL, front_end, task.network, metadata)
    findings = _findings(metadata, task, outcome)
    write_text(folder / run_files.FINDINGS, msgspec.json.encode(findings).decode())
    write_text(folder / run_files.REPORT, render({name: folder}))
    return findings.scores


@torch.no_grad()
def _findings(metadata: Metadata, task: PhoneTask, outcome: Outcome) -> Findings:
    held_out = task.valid_sample.count > 0
    frames = task.valid_sample if held_out else task.train_sample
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
    part = "the validation split" if held_out else "the training data, as nothing was held out"
    return Findings(
        scores=tally.scores(f"{tally.utterances} utterances of {part}"),
        labels=labels,
        confusions=tally.confusions.tolist(),
        examples=examples,
        parameters=metadata.parameters,
        best_step=outcome.state.best_step,
        interrupted=outcome.interrupted,
    )
