"""Score `align` against timed labels, and count the transcripts that it flags.

    python benchmarks/score_alignment.py MODEL DATA

DATA has transcripts and timed labels. Every fifth recording is also given another's transcript.
"""

import logging.handlers
import sys

import numpy as np
from common import track_of

import earwise
from earwise.corpora.inventory import match_classes
from earwise.corpora.phones import read_phones
from earwise.corpora.transcripts import Transcripts
from earwise.evaluation.phone_metrics import PhoneTally
from earwise.timeline.segment import SILENCE, UNKNOWN
from earwise.workflows.align import Aligner


def main(model: str, data: str) -> None:
    warnings = logging.handlers.BufferingHandler(sys.maxsize)
    logging.getLogger("earwise").addHandler(warnings)
    corpus, aligner = read_phones(data), Aligner(model, None)
    utterances = corpus.labelled()
    paths = [utterance.source.path for utterance in utterances]
    places, labels = match_classes(corpus.classes, [*earwise.load(model).labels, UNKNOWN])
    tally = PhoneTally(labels, labels.index(SILENCE))
    for utterance, result in zip(utterances, aligner.align_all(paths, None, None), strict=True):
        if isinstance(result, earwise.Timeline):
            answer = track_of(result.tiers["phones"], labels)
            tally.add(utterance.track.resized(answer.frames).renumbered(places), answer)
    scores = tally.scores(data)
    print(
        f"{scores.frame_accuracy:.4f} of frames agree; {scores.boundaries_within_20_ms:.4f} of "
        f"boundaries lie within 20 ms.\nOf {len(paths)} right transcripts, "
        f"{len(paths) - tally.utterances} were refused and {len(warnings.buffer)} warned of."
    )

    warnings.flush()
    transcripts, refused = Transcripts(), 0
    for path, other in zip(paths[::5], np.roll(paths, 1)[::5], strict=True):
        (result,) = aligner.align_all([path], transcripts.of(other), None)
        refused += isinstance(result, earwise.EarwiseError)
    print(
        f"Of {len(paths[::5])} wrong transcripts, {refused} were refused and "
        f"{len(warnings.buffer)} warned of."
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
