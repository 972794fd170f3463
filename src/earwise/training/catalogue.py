"""The built-in recipes. Listing them needs no PyTorch."""

import tomllib
from pathlib import Path

DEFAULT_RECIPE = "default"
ROW_RECIPE = "cmu-mlp-tuned"
"""The default where rows are shuffled, which leaves no sequence to read."""
DEFAULT_RECIPES = {
    "phones": DEFAULT_RECIPE,
    "speakers": "speaker-default",
    "keywords": "keyword-default",
}
ADAPTING_RECIPES = {
    DEFAULT_RECIPE: "adapt",
    "adapt": "adapt",
    "streaming": "streaming-adapt",
    "streaming-adapt": "streaming-adapt",
    "speaker-default": "speaker-adapt",
    "speaker-adapt": "speaker-adapt",
    "keyword-default": "keyword-adapt",
    "keyword-adapt": "keyword-adapt",
}
"""The recipes that start from a built-in model, and what each then becomes."""


def built_in_recipes() -> dict[str, Path]:
    paths = Path(__file__).with_name("recipes").glob("*.toml")
    return {path.stem: path for path in sorted(paths, key=lambda path: path.stem)}


def descriptions() -> dict[str, str]:
    return {
        name: tomllib.loads(path.read_text(encoding="utf-8"))["description"]
        for name, path in built_in_recipes().items()
    }
