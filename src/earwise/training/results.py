"""What a run leaves behind: the model file, the findings and the report."""

from dataclasses import dataclass
from pathlib import Path

import msgspec

from earwise.audio.windows import MARGIN_SAMPLES, WINDOW_SAMPLES
from earwise.corpora.corpus import Corpus
from earwise.corpora.split import Split, fingerprint
from earwise.evaluation.findings import AnyFindings, Scores
from earwise.evaluation.report import render
from earwise.files import write_text
from earwise.networks.front_ends import FrontEnd
from earwise.runtime import run_files
from earwise.runtime.metadata import Decoding, Metadata, TrainingData
from earwise.training.export import export
from earwise.training.final_scores import findings_of, sample_to_report
from earwise.training.frames import Frames
from earwise.training.graphs import stepping_of
from earwise.training.keywords.findings import Calibrated
from earwise.training.keywords.task import KeywordTask
from earwise.training.loop import Outcome
from earwise.training.recipe import Recipe, tables_of
from earwise.training.speakers import SpeakerTask
from earwise.training.tasks import SpeechTask
from earwise.units import FRAME_RATE, FRAME_SAMPLES, HOP_SAMPLES, SAMPLE_RATE


@dataclass(frozen=True)
class TrainedRun:
    folder: Path
    steps: int
    scores: Scores
    """Of a sample of the validation split, or of the training data if nothing was held out."""
    wrote_files: bool = True
    """Under torchrun, only the first process does."""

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
    task: SpeechTask,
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
        task=recipe.task,
        labels=task.material.labels if isinstance(task, KeywordTask) else list(corpus.classes),
        silence=corpus.silence,
        sample_rate=SAMPLE_RATE if front_end.extract else None,
        features=corpus.features,
        frame_rate=FRAME_RATE,
        look_ahead_seconds=look_ahead / SAMPLE_RATE,
        stepping=stepping,
        decoding=Decoding(recipe.decoder.least_frames, recipe.decoder.switch_cost),
        parameters=_parameters(task),
        recipe=tables_of(recipe),
        trained_on=TrainingData(
            layout=corpus.layout,
            utterances=len(train.utterances),
            speakers=len({utterance.speaker for utterance in train.utterances} - {None}),
            hours=round(train.real_count / FRAME_RATE / 3600, 3),
            held_out=[fingerprint(utterance) for utterance in split.valid],
        ),
    )


def _parameters(task: SpeechTask) -> int:
    return sum(weight.numel() for weight in task.network.parameters())


def write_results(
    folder: Path,
    name: str,
    metadata: Metadata,
    task: SpeechTask,
    front_end: FrontEnd,
    outcome: Outcome,
) -> None:
    if isinstance(task, SpeakerTask):
        task.drop_made_up_people()
        metadata = msgspec.structs.replace(metadata, parameters=_parameters(task))
    clips, part = sample_to_report(task)
    findings: AnyFindings
    if isinstance(task, KeywordTask):
        calibrated = Calibrated(task)
        metadata = msgspec.structs.replace(metadata, spotting=calibrated.spotting)
        findings = calibrated.findings(clips, part, metadata.parameters, outcome)
    else:
        findings = findings_of(metadata, task, outcome, clips, part)
    export(folder / run_files.MODEL, front_end, task.network, metadata)
    write_text(folder / run_files.FINDINGS, msgspec.json.encode(findings).decode())
    write_text(folder / run_files.REPORT, render({name: folder}))
