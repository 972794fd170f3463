"""Arguments that several commands take."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

ModelPath = Annotated[Path, Argument(help="A .onnx file or a run's folder.")]
Force = Annotated[bool, Option("--force", help="Replace what --out names.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]
Tier = Annotated[
    str | None, Option(metavar="NAME", help="The TextGrid tier that holds the labels.")
]
