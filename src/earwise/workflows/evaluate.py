"""Scoring a model on labelled data."""

import logging

from earwise.corpora.corpus import Corpus, Utterance
from earwise.corpora.faults import skip_or_stop, some_of
from earwise.corpora.inventory import match_classes
from earwise.corpora.people import read_people
from earwise.corpora.phones import read_phones
from earwise.corpora.split import saved_validation
from earwise.corpora.words import read_words
from earwise.errors import EarwiseError
from earwise.evaluation.findings import Scores
from earwise.evaluation.phone_metrics import PhoneTally, track_of
from earwise.files import PathLike
from earwise.workflows.aligned_labels import with_labels
from earwise.workflows.answers import answers, check_takes
from earwise.workflows.evaluate_keywords import score_keywords
from earwise.workflows.evaluate_speakers import score_speakers
from earwise.workflows.model import Model, load

log = logging.getLogger(__name__)


def evaluate(
    model: PathLike | Model,
    data: PathLike,
    *,
    tier: str | None = None,
    negatives: PathLike | None = None,
) -> Scores:
    """Score the run's validation split if `data` holds it, else a test part, else everything."""
    model = load(model)
    if model.metadata.task == "keywords" or negatives is not None:
        model.require_task("keywords")
        corpus = read_words(data)
        return score_keywords(model, corpus, *_part_to_score(model, corpus), negatives)
    if model.metadata.task == "speakers":
        corpus = read_people(data)
        return score_speakers(model, corpus, *_part_to_score(model, corpus))
    corpus = with_labels(read_phones(data, tier))
    check_takes(model, corpus)
    scored, utterances = _part_to_score(model, corpus)
    places, labels = match_classes(corpus.classes, model.labels)
    unknown = labels[len(model.labels) :]
    if all(name in unknown for name in corpus.classes if name != corpus.silence):
        raise EarwiseError(
            f"{corpus.root}: its labels ({', '.join(unknown[:3])}, ...) are not those of "
            f"{model.path} ({', '.join(model.labels[:3])}, ...). Use data in the model's inventory."
        )
    if unknown:
        log.warning("Labels that the model lacks, counted as errors: %s.", some_of(unknown))
    silence = places[corpus.classes.index(corpus.silence)] if corpus.silence else None
    tally = PhoneTally(labels, silence, in_order=corpus.contents != "shuffled rows")
    faults = list(corpus.faults)
    for utterance, runs in answers(model, corpus, utterances):
        assert utterance.track
        try:
            if isinstance(runs, EarwiseError):
                raise runs
            truth = utterance.track.fitted(runs[-1].end, utterance.source.path)
            tally.add(truth.renumbered(places), track_of(runs))
        except EarwiseError as fault:
            faults.append(fault)
    if not tally.utterances:
        raise faults[-1]
    skip_or_stop(faults, len(corpus.labelled()) - len(utterances) + tally.utterances)
    return tally.scores(scored)


def _part_to_score(model: Model, corpus: Corpus) -> tuple[str, list[Utterance]]:
    if held_out := saved_validation(corpus, model.metadata.trained_on.held_out):
        return "the run's saved validation split", held_out
    if test := corpus.labelled("test"):
        return "the test part", test
    return "all the labelled data", corpus.labelled()
