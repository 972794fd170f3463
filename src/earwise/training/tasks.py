"""The task that a recipe's network is for."""

from earwise.corpora.corpus import Corpus
from earwise.training.frames import Frames
from earwise.training.phones import PhoneTask
from earwise.training.recipe import Recipe
from earwise.training.speakers import SpeakerTask

SpeechTask = PhoneTask | SpeakerTask


def task_for(recipe: Recipe, corpus: Corpus, train: Frames, valid: Frames) -> SpeechTask:
    return (PhoneTask if recipe.task == "phones" else SpeakerTask)(recipe, corpus, train, valid)
