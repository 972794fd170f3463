"""From what the user asked for to a recipe and a split."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from earwise.corpora.clips import class_of
from earwise.corpora.corpus import Corpus
from earwise.corpora.people import people_to_learn, pooled_people, read_people
from earwise.corpora.phones import pooled, read_phones
from earwise.corpora.split import Split, saved_validation, split_corpus, split_people, split_words
from earwise.corpora.words import read_words, words_to_learn
from earwise.errors import EarwiseError
from earwise.files import PathLike
from earwise.runtime import run_files
from earwise.runtime.built_in import BUILT_IN
from earwise.runtime.metadata import TaskName
from earwise.runtime.model_file import ModelFile
from earwise.training.catalogue import ADAPTING_RECIPES, DEFAULT_RECIPE, DEFAULT_RECIPES
from earwise.training.recipe import Recipe, changed, load_recipe, recipe_of, tables_of
from earwise.workflows.aligned_labels import Alignments, with_labels


@dataclass(frozen=True)
class Request:
    task: TaskName
    data: list[PathLike]
    recipe: PathLike | None = None
    settings: Mapping[str, object] = field(default_factory=dict)
    budget: Mapping[str, float] = field(default_factory=dict)
    valid: PathLike | None = None
    init: PathLike | None = None
    tier: str | None = None
    noise: PathLike | None = None
    rooms: PathLike | None = None
    negatives: PathLike | None = None

    def __post_init__(self) -> None:
        if self.negatives is not None and self.task != "keywords":
            raise EarwiseError(
                f"--negatives is for keywords. For {self.task}, give noises to --noise."
            )


def asked_for(
    request: Request, name: PathLike | None, init: ModelFile | None, resuming: Path | None
) -> Recipe:
    task, settings, budget = request.task, request.settings, request.budget
    if resuming:
        asked = with_budget(_resumed_recipe(resuming, name, settings), budget)
    else:
        asked = changed(with_budget(new_recipe(task, name, init), budget), settings)
    if asked.task != task:
        raise EarwiseError(f"The recipe '{asked.name}' is for {asked.task}. Choose one for {task}.")
    return asked


def read_data(request: Request, alignments: Alignments) -> Corpus:
    task, valid = request.task, request.valid

    def read(folder: PathLike) -> Corpus:
        if task == "speakers":
            return read_people(folder)
        if task == "keywords":
            return read_words(folder)
        return with_labels(read_phones(folder, request.tier), alignments)

    corpora = list(map(read, request.data))
    if valid is not None:
        given = read(valid)
        # A test part stays out of validation, which picks the weights, unless it is all there is.
        chosen = given.labelled("valid") or given.labelled("train") or given.labelled()
        corpora.append(replace(given, utterances=[replace(u, part="valid") for u in chosen]))
    if task == "keywords":
        return words_to_learn(corpora)
    return people_to_learn(pooled_people(corpora)) if task == "speakers" else pooled(corpora)


def one_budget(**given: float | None) -> dict[str, float]:
    budget = {name: value for name, value in given.items() if value is not None}
    if len(budget) > 1 or not all(value > 0 for value in budget.values()):
        raise EarwiseError("Give at most one of --minutes, --epochs and --steps, above 0.")
    return budget


def with_budget(recipe: Recipe, budget: Mapping[str, float]) -> Recipe:
    """Minutes only stop a schedule that has a length of its own; all else replaces the budget."""
    keeps_length = "minutes" in budget and recipe.schedule.kind != "anneal"
    if not budget or keeps_length:
        return changed(recipe, budget)
    return changed(recipe, dict.fromkeys(("minutes", "epochs", "steps"), "auto") | dict(budget))


def recipe_name(task: TaskName, name: PathLike | None) -> PathLike:
    return DEFAULT_RECIPES[task] if name in (None, DEFAULT_RECIPE) else name or ""


def starts_built_in(request: Request) -> bool:
    """Whether the recipe has a form for the built-in model, and the settings leave it its shape."""
    if str(name := recipe_name(request.task, request.recipe)) not in ADAPTING_RECIPES:
        return False
    usual = load_recipe(name)
    asked = changed(usual, request.settings)
    return (asked.front_end, _shape(asked)) == (usual.front_end, _shape(usual))


def _shape(recipe: Recipe) -> dict[str, object]:
    free = "dropout", "fixed", "head_blocks"
    return {key: value for key, value in tables_of(recipe)["network"].items() if key not in free}


def new_recipe(task: TaskName, name: PathLike | None, init: ModelFile | None) -> Recipe:
    if init is None:
        return load_recipe(recipe_name(task, name))
    if task == "keywords" and init.metadata.task == "phones":
        return _on_encoder(ADAPTING_RECIPES.get(str(recipe_name(task, name)), name or ""), init)
    init.require_task(task)
    earlier = init.metadata.recipe
    if init.path == BUILT_IN[task] or init.metadata.enrolment:  # its recipe suited other data
        name = ADAPTING_RECIPES.get(str(recipe_name(task, name)), name)
    if name is None:
        # The fast precision is the machine's, which may be another one now.
        return changed(recipe_of(earlier, str(init.path)), {"precision": "auto"})
    kept = {table: earlier[table] for table in ("front_end", "network")}
    recipe = tables_of(load_recipe(recipe_name(task, name)))
    if recipe["network"]["kind"] != kept["network"]["kind"]:
        raise EarwiseError(
            f"{init.path}: is a {kept['network']['kind']} network, and the recipe '{name}' trains "
            f"a {recipe['network']['kind']}. Leave out --recipe or --init."
        )
    return recipe_of(recipe | kept, str(init.path))


def _on_encoder(name: PathLike, phones: ModelFile) -> Recipe:
    """A keyword recipe, with the shape of a streaming phone model."""
    earlier, recipe = phones.metadata.recipe, tables_of(load_recipe(name))
    if not phones.metadata.stepping or recipe["network"]["kind"] != "keyword-conv":
        raise EarwiseError(
            f"{phones.path}: keywords can start only from a streaming model, and with the default "
            "recipe. Leave out --init."
        )
    network = recipe["network"] | earlier["network"] | {"kind": "keyword-conv"}
    return recipe_of(recipe | {"front_end": earlier["front_end"], "network": network}, str(name))


def _resumed_recipe(folder: Path, name: PathLike | None, settings: Mapping[str, object]) -> Recipe:
    saved = load_recipe(folder / run_files.RECIPE)
    if changed(saved, settings) != saved or (
        name and saved.name not in _names_of(recipe_name(saved.task, name))
    ):
        raise EarwiseError(
            f"{folder}: was started with other settings (see its {run_files.RECIPE}), and --resume "
            f"changes only the budget. To change more, start a new run with --init {folder}."
        )
    return saved


def _names_of(recipe: PathLike) -> tuple[str, str | None]:
    return load_recipe(recipe).name, ADAPTING_RECIPES.get(str(recipe))


def choose_split(corpus: Corpus, recipe: Recipe, init: ModelFile | None) -> Split:
    """After `--init`, what that model held out stays held out, even if the data has grown."""
    share = recipe.data.valid_share
    if init and share != 0 and (corpus.course or not corpus.labelled("valid")):
        held = saved_validation(corpus, init.metadata.trained_on.held_out)
        held = [utterance for utterance in held if utterance.part != "test"]
        held_ids = set(map(id, held))
        train = [u for u in corpus.labelled("train", "valid") if id(u) not in held_ids]
        learned = {class_of(u, corpus) for u in train}
        is_learned = recipe.task == "phones" or all(class_of(u, corpus) in learned for u in held)
        if held and train and is_learned:
            return Split(train, held, f"as in {init.path}")
    splits = {"phones": split_corpus, "speakers": split_people, "keywords": split_words}
    return splits[recipe.task](corpus, share)
