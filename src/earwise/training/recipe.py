"""Recipes: TOML files read into frozen, checked settings."""

import difflib
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import msgspec
import torch
from msgspec import Meta
from torch import nn

from earwise.bounds import Amount, Count, Positive, Settings, Share
from earwise.errors import EarwiseError
from earwise.files import PathLike, read_text
from earwise.networks.bilstm import BiLstmSettings
from earwise.networks.causal_conv import CausalConvSettings
from earwise.networks.conformer import ConformerSettings
from earwise.networks.deep_kws import DeepKwsSettings
from earwise.networks.front_ends import FrontEndSettings
from earwise.networks.gated_conv import GatedConvSettings
from earwise.networks.keyword_conv import KeywordConvSettings
from earwise.networks.mlp import MlpSettings
from earwise.networks.transformer import TransformerSettings
from earwise.networks.voice import MarginSettings
from earwise.networks.voice_conv import VoiceConvSettings
from earwise.runtime.metadata import TaskName
from earwise.training.augment import AugmentSettings
from earwise.training.batches import BatchSettings
from earwise.training.catalogue import built_in_recipes
from earwise.training.settings import LoopSettings

Tables = dict[str, Any]
_MOST_PARAMETERS, _MOST_BATCH_FRAMES = 300_000_000, 2_000_000
PhoneSettings = GatedConvSettings | CausalConvSettings | MlpSettings | BiLstmSettings
SpeakerSettings = VoiceConvSettings | ConformerSettings | TransformerSettings
KeywordSettings = KeywordConvSettings | DeepKwsSettings


class DataSettings(Settings, frozen=True):
    valid_share: Share | None = None
    scored_frames: Count | None = None


class DecoderSettings(Settings, frozen=True):
    least_frames: Annotated[int, Meta(ge=1, le=20)] | None = 1
    switch_cost: Amount = 0.0
    false_alarms: Positive = 0.5
    """For keywords: in an hour of speech."""


class Recipe(LoopSettings, frozen=True):
    name: str = "custom"
    description: str = ""
    data: DataSettings = DataSettings()
    front_end: FrontEndSettings = FrontEndSettings()
    network: PhoneSettings | SpeakerSettings | KeywordSettings = GatedConvSettings()
    batches: BatchSettings = BatchSettings()
    augment: AugmentSettings = AugmentSettings()
    decoder: DecoderSettings = DecoderSettings()

    def __post_init__(self) -> None:
        frames = (self.batches.size or 1) * (self.batches.slice_frames or 1)
        if frames > _MOST_BATCH_FRAMES and not isinstance(self.network, MlpSettings):
            raise ValueError(f"a batch may have at most {_MOST_BATCH_FRAMES:,} frames")
        if self.augment.speeds and not isinstance(self.network, MarginSettings):
            raise ValueError("augment.speeds needs a speaker network that has a margin")
        if self.task == "keywords" and (not self.front_end.is_live or self.front_end.columns):
            raise ValueError("keywords need a live front end, with all its columns")

    @property
    def task(self) -> TaskName:
        if isinstance(self.network, KeywordSettings):
            return "keywords"
        return "speakers" if isinstance(self.network, SpeakerSettings) else "phones"

    @property
    def cached_front_end(self) -> FrontEndSettings:
        """Keywords are put into scenes before they are normalised."""
        if self.task == "keywords":
            return FrontEndSettings("level-log-mel", self.front_end.bands)
        return self.front_end

    def built(self, inputs: int, classes: int) -> nn.Module:
        """The network, with first weights that depend on the seed alone."""
        with torch.device("meta"):  # which allocates nothing
            count = sum(map(torch.numel, self.network.build(inputs, classes).parameters()))
        if count > _MOST_PARAMETERS:
            raise EarwiseError(
                f"The network would have {count:,} parameters, and the limit is "
                f"{_MOST_PARAMETERS:,}. Make it narrower, or give it fewer layers."
            )
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(self.training.seed)
            return self.network.build(inputs, classes)


def load_recipe(name_or_file: PathLike) -> Recipe:
    built_in = built_in_recipes()
    path = built_in.get(str(name_or_file), Path(name_or_file))
    if not path.is_file():
        raise EarwiseError(
            f"There is no recipe '{name_or_file}'. Give a .toml file or one of: "
            f"{', '.join(built_in)}."
        )
    try:
        tables = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise EarwiseError(f"{path}: not valid TOML ({error}). Correct that line.") from error
    return recipe_of({"name": path.stem, **tables}, str(path))


def recipe_of(tables: Tables, origin: str) -> Recipe:
    """The word "auto" stands for None, which TOML lacks."""
    try:
        return msgspec.convert(_swapped(tables, "auto", None), Recipe)
    except msgspec.ValidationError as error:
        cause = str(error).replace("`$.", "`").replace("null", '"auto"')
        raise EarwiseError(f"{origin}: {cause}. docs/recipes.md lists every setting.") from error


def tables_of(recipe: Recipe) -> Tables:
    return _swapped(msgspec.to_builtins(recipe), None, "auto")


def recipe_text(recipe: Recipe) -> str:
    return msgspec.toml.encode(tables_of(recipe)).decode()


def _swapped(tables: Tables, old: object, new: object) -> Tables:
    return {
        key: _swapped(value, old, new)
        if isinstance(value, dict)
        else new
        if value == old
        else value
        for key, value in tables.items()
    }


def changed(recipe: Recipe, settings: Mapping[str, object]) -> Recipe:
    """The recipe with settings given as `table.key`, or as `key` where only one table has it."""
    tables = tables_of(recipe)
    kind = settings.get("network.kind", tables["network"]["kind"])
    if kind != tables["network"]["kind"]:
        tables = tables_of(recipe_of(tables | {"network": {"kind": kind}}, "--set network.kind"))
    known = [f"{name}.{key}" for name, keys in tables.items() if type(keys) is dict for key in keys]
    for given, value in settings.items():
        matches = [key for key in known if given in (key, key.split(".")[1])]
        if len(matches) != 1:
            raise _unknown_key(given, matches, known)
        table, key = matches[0].split(".")
        tables[table][key] = value
    return recipe_of(tables, "A setting is wrong")


def _unknown_key(given: str, matches: list[str], known: list[str]) -> EarwiseError:
    if matches:
        return EarwiseError(f"--set {given}: is ambiguous. Write {' or '.join(matches)}.")
    by_name = {key.split(".")[1]: key for key in known} | {key: key for key in known}
    close = [by_name[name] for name in difflib.get_close_matches(given, by_name, n=1)]
    hint = f"Did you mean {close[0]}?" if close else f"It has: {', '.join(known)}."
    return EarwiseError(f"--set {given}: this recipe has no such setting. {hint}")
