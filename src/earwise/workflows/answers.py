"""A model's answer for each utterance of a corpus."""

from collections.abc import Iterator, Sequence

from earwise.corpora.corpus import Corpus, Utterance
from earwise.corpora.sources import Recording
from earwise.errors import EarwiseError
from earwise.parallel import map_files
from earwise.runtime.model_file import ModelFile, Voice
from earwise.runtime.phone_decoder import PhoneDecoder, Run
from earwise.runtime.spoken_word import Heard, word_in
from earwise.runtime.stream import RunStream
from earwise.runtime.voices import voice_of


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


def answers(
    model: ModelFile, corpus: Corpus, utterances: Sequence[Utterance]
) -> Iterator[tuple[Utterance, list[Run] | EarwiseError]]:
    check_takes(model, corpus)

    def answer(utterance: Utterance) -> list[Run]:
        if isinstance(utterance.source, Recording):
            return RunStream(model).run_through(utterance.source.blocks())
        scores = model.score_features(utterance.source.load())
        return PhoneDecoder(model.metadata.decoding).push(scores, last=True)

    return map_files(answer, utterances)


def words(
    model: ModelFile, clips: Sequence[Utterance]
) -> Iterator[tuple[Utterance, Heard | EarwiseError]]:
    def heard(clip: Utterance) -> Heard:
        assert isinstance(clip.source, Recording)
        return word_in(model, clip.source.blocks())

    return map_files(heard, clips)


def voices(
    model: ModelFile, corpus: Corpus, clips: Sequence[Utterance]
) -> Iterator[tuple[Utterance, Voice | EarwiseError]]:
    check_takes(model, corpus)

    def voice(clip: Utterance) -> Voice:
        if isinstance(clip.source, Recording):
            return voice_of(model, clip.source.blocks())
        return model.voice(features=clip.source.load())

    return map_files(voice, clips)
