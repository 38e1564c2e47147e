"""Training each variant of a recipe, and measuring them all in one table."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

from hmnet.errors import InputError
from hmnet.model.store import Store
from hmnet.recognizer import Recognizer, load
from hmnet_training.corpus.sources import read_source
from hmnet_training.evaluation.evaluate import Evaluation, evaluate
from hmnet_training.jobs import Workspace
from hmnet_training.material import select
from hmnet_training.recipe import Measure, Recipe
from hmnet_training.run import carry_out


def run_experiment(path: Path, corpora: Path, work_folder: Path, only: Sequence[str] = ()) -> Iterator[list[str]]:
    """Yield the table's heading, then each row as it is ready. Variants are published into the work folder."""
    recipe = Recipe.read(path)
    if not recipe.measures:
        raise InputError(f"{path.name} has no `measures` to put in a table")
    if unknown := set(only) - set(recipe.variants):
        raise InputError(f"{path.name} has no variant {min(unknown)}")
    variants = {name: Recipe.read(path, changes, name=name) for name, changes in recipe.variants.items()}
    if not variants:
        variants = {recipe.name: recipe}
    yield ["Variant", *recipe.measures, "States", "Training, s", "RTF"]
    for name, variant in variants.items():
        if only and name not in only:
            continue
        recognizer, seconds = train_variant(variant, corpora, work_folder)
        row = _Row(recognizer, corpora)
        cells = [row.cell(variant.measures.get(column)) for column in recipe.measures]
        states = recognizer.model.hmnet.state_count
        yield [name, *cells, str(states), f"{seconds:.0f}", f"{row.real_time_factor:.4f}"]


def train_variant(recipe: Recipe, corpora: Path, work_folder: Path) -> tuple[Recognizer, float]:
    """Return the model, and the seconds that its steps took when they were run, without decoding the recordings."""
    work = Workspace(work_folder)
    folder = carry_out(recipe, corpora, work, Store(work.folder / "models"), force=True)
    seconds = sum(time for step, time in work.seconds.items() if not step.startswith(("decode", "check")))
    return load(folder), seconds


class _Row:
    """One model's measurements. Columns that differ only in their figure share a run."""

    def __init__(self, recognizer: Recognizer, corpora: Path) -> None:
        self._recognizer = recognizer
        self._corpora = corpora
        self._runs: dict[Measure, Evaluation] = {}

    def cell(self, measure: Measure | Literal[False] | None) -> str:
        if not measure:
            return ""
        run = measure.model_copy(update={"figure": "error_percent"})
        lattices = "lattice" in measure.figure
        if lattices or run not in self._runs:
            speech = select(read_source(self._corpora / measure.speech), measure.only)
            self._runs[run] = evaluate(self._recognizer, speech, measure.unit, lattices=lattices, voice=measure.voice)
        return f"{self._runs[run].summary()[measure.figure]:.1f}"

    @property
    def real_time_factor(self) -> float:
        outcomes = [outcome for run in self._runs.values() for outcome in run.outcomes]
        return Evaluation(outcomes, "", 0).real_time_factor
