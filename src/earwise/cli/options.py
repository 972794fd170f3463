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
Phrases = Annotated[
    list[str] | None,
    Option("--phrase", metavar="TEXT", help='Words to find, or as in "hey nabu=hey /N AA B UW/".'),
]
Threshold = Annotated[
    float | None, Option(metavar="X", help="The least score of a keyword. By default, 0.5.")
]
Negatives = Annotated[
    Path | None, Option(metavar="AUDIO", help="Recordings that hold none of the keywords.")
]
Input = Annotated[
    str | None, Option(metavar="MICROPHONE|-", help="A name or number; - reads 16-bit PCM.")
]
Rate = Annotated[int | None, Option(help="Of the input. 16000 for standard input.")]
Channels = Annotated[int, Option(min=1, max=64, help="How many the input has.")]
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
