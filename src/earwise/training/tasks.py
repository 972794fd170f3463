"""The task that a recipe's network is for."""

from collections.abc import Callable
from typing import NamedTuple

from earwise.corpora.corpus import Corpus
from earwise.networks.keyword_conv import KeywordConvSettings
from earwise.training.frames import Frames
from earwise.training.keywords.acoustics import Acoustics
from earwise.training.keywords.chain_task import ChainTask
from earwise.training.keywords.deep_kws_task import DeepKwsTask, word_frames
from earwise.training.keywords.material import Material
from earwise.training.keywords.task import KeywordTask
from earwise.training.phones import PhoneTask
from earwise.training.recipe import Recipe, changed
from earwise.training.speakers import SpeakerTask
from earwise.training.surroundings import Surroundings

SpeechTask = PhoneTask | SpeakerTask | KeywordTask
_SLOWEST_SHARE, _LEAD_FRAMES = 1.15, 25


class Tasks(NamedTuple):
    """Makes the task for a recipe of any size, on one set of data."""

    of: Callable[[Recipe], SpeechTask]
    train: Frames


def tasks_on(
    recipe: Recipe, corpus: Corpus, train: Frames, valid: Frames, surroundings: Surroundings
) -> Tasks:
    if recipe.task != "keywords":
        kind = PhoneTask if recipe.task == "phones" else SpeakerTask
        return Tasks(lambda sized: kind(sized, corpus, train, valid), train)
    material = Material(corpus, train, valid)
    if not isinstance(network := recipe.network, KeywordConvSettings):
        frames = word_frames(material, recipe.front_end)
        return Tasks(lambda sized: DeepKwsTask(sized, material, frames), material.train)
    least = round(_SLOWEST_SHARE * material.longest_frames) + _LEAD_FRAMES + network.ahead
    length = max(least + 3 * network.stride, recipe.batches.slice_frames or 0)
    scene = {"slice_frames": length - length % network.stride}
    noises = [material.quiet, material.negatives]
    acoustics = Acoustics(
        surroundings, noises, scene["slice_frames"], recipe.front_end.keeps_colour
    )
    return Tasks(
        lambda sized: ChainTask(changed(sized, scene), material, acoustics), material.train
    )
