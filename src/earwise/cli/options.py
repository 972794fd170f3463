"""Arguments that several commands take."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from earwise.errors import EarwiseError
from earwise.runtime.built_in import ENGLISH

_MODEL_HELP = "A .onnx file, a run's folder, or the built-in 'english' or 'voices'"
ModelPath = Annotated[Path, Argument(help=f"{_MODEL_HELP}.")]
Models = Annotated[
    list[Path] | None, Option("--model", help=f"{_MODEL_HELP}. By default, english.")
]
Ipa = Annotated[bool, Option("--ipa", help="Write ARPAbet phones in IPA.")]
Channel = Annotated[int | None, Option(help="Counted from 1. By default all are mixed.")]
Force = Annotated[bool, Option("--force", help="Replace what --out names.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]
Tier = Annotated[
    str | None, Option(metavar="NAME", help="The TextGrid tier that holds the labels.")
]


def phone_model(models: list[Path] | None) -> Path:
    if models and len(models) > 1:
        raise EarwiseError("Alignment takes one model. Give one --model.")
    return models[0] if models else ENGLISH
