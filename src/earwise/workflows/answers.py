"""A model's answer for each utterance of a corpus."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from earwise.corpora.corpus import Corpus, Utterance
from earwise.corpora.sources import Recording
from earwise.errors import EarwiseError
from earwise.parallel import map_models
from earwise.runtime.model_file import ModelFile, Voice
from earwise.runtime.phone_decoder import PhoneDecoder, Run
from earwise.runtime.spoken_word import Heard, word_in
from earwise.runtime.stream import RunStream
from earwise.runtime.voices import voice_of

type Answers[Answer] = Iterator[tuple[Utterance, Answer | EarwiseError]]


def check_takes(model: ModelFile, corpus: Corpus) -> None:
    if corpus.contents == "audio":
        model.require_audio()
    elif model.metadata.features != corpus.features:
        assert corpus.features
        takes = model.metadata.features or "audio"
        raise EarwiseError(
            f"{corpus.root}: holds {corpus.features}, but {model.path} takes {takes}. "
            "Use a model that was trained on this kind of data."
        )


def answers(model: ModelFile, corpus: Corpus, clips: Sequence[Utterance]) -> Answers[list[Run]]:
    check_takes(model, corpus)
    return _each(_runs, model, clips)


def words(model: ModelFile, clips: Sequence[Utterance]) -> Answers[Heard]:
    return _each(_word, model, clips)


def voices(model: ModelFile, corpus: Corpus, clips: Sequence[Utterance]) -> Answers[Voice]:
    check_takes(model, corpus)
    return _each(_voice, model, clips)


def _each[Answer](
    answer: Callable[[ModelFile, Utterance], Answer], model: ModelFile, clips: Sequence[Utterance]
) -> Answers[Answer]:
    """Stored features stay with threads, as each process would have to import PyTorch."""
    paths = (clip.source.path for clip in clips if isinstance(clip.source, Recording))
    return map_models(partial(answer, model), clips, paths)


def _runs(model: ModelFile, clip: Utterance) -> list[Run]:
    if isinstance(clip.source, Recording):
        return RunStream(model).run_through(clip.source.blocks())
    scores = model.score_features(clip.source.load())
    return PhoneDecoder(model.metadata.decoding).push(scores, last=True)


def _word(model: ModelFile, clip: Utterance) -> Heard:
    assert isinstance(clip.source, Recording)
    return word_in(model, clip.source.blocks())


def _voice(model: ModelFile, clip: Utterance) -> Voice:
    if isinstance(clip.source, Recording):
        return voice_of(model, clip.source.blocks())
    return model.voice(features=clip.source.load())
