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
    variants = variants or {recipe.name: recipe}
    yield ["Variant", *recipe.measures, "States", "Training, s", "RTF"]
    for name, variant in variants.items():
        if name in (only or variants):
            recognizer, seconds = train_variant(variant, corpora, work_folder)
            done: dict[Measure, Evaluation] = {}
            cells = [_measure(recognizer, variant.measures.get(column), corpora, done) for column in recipe.measures]
            cost = Evaluation([o for each in done.values() for o in each.outcomes], "", 0).real_time_factor
            yield [name, *cells, str(recognizer.model.hmnet.state_count), f"{seconds:.0f}", f"{cost:.4f}"]


def train_variant(recipe: Recipe, corpora: Path, work_folder: Path) -> tuple[Recognizer, float]:
    """Return the model, and the seconds that its steps took when they were run, without decoding the recordings."""
    work = Workspace(work_folder)
    recognizer = load(carry_out(recipe, corpora, work, Store(work.folder / "models")))
    return recognizer, sum(time for step, time in work.seconds.items() if not step.startswith(("decode", "check")))


def _measure(
    recognizer: Recognizer, measure: Measure | Literal[False] | None, corpora: Path, done: dict[Measure, Evaluation]
) -> str:
    if not measure:
        return ""
    if (run := measure.model_copy(update={"figure": "error_percent"})) not in done or "lattice" in measure.figure:
        speech, lattices = select(read_source(corpora / measure.speech), measure.only), "lattice" in measure.figure
        done[run] = evaluate(recognizer, speech, measure.unit, lattices=lattices, voice=measure.voice)
    return f"{done[run].summary()[measure.figure]:.1f}"
