"""Subcommands that make and measure models: train, lm and evaluate."""

import json
import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hmnet.errors import InputError
from hmnet.model.store import Store
from hmnet_cli import parameters as p

Name = Annotated[str | None, Option(help="The new model's name.")]


def train(
    source: Annotated[
        Path, Argument(help="A recipe (.toml); a manifest; or a folder of recordings with .txt or .lab files.")
    ],
    corpora: Annotated[Path, Option(metavar="DIR", help="Where a recipe's paths start from.")] = Path(),
    name: Name = None,
    language: Annotated[
        str | None, Option(metavar="CODE", help="Japanese is noticed; others are taken to use spaces.")
    ] = None,
    lexicon: Annotated[Path | None, Option(metavar="FILE", help="Lines of a word and its phones.")] = None,
    lm: Annotated[Path | None, Option(metavar="ARPA", help="A language model to use as it is.")] = None,
    text: Annotated[Path | None, Option(metavar="FILE", help="More sentences for the language model.")] = None,
    work: Annotated[Path, Option(metavar="DIR", help="Where finished steps are kept, to resume from.")] = Path("work"),
    models: p.Models = None,
    jobs: p.Jobs = None,
) -> None:
    """Train a model and publish it."""
    from hmnet_training import run
    from hmnet_training.defaults import recipe_for
    from hmnet_training.recipe import Recipe

    if source.suffix.lower() == ".toml":
        if language or lexicon or lm or text:
            raise InputError("with a recipe, the language, lexicon and texts are set in the recipe")
        recipe = Recipe.read(source, name=name)
    elif name is None:
        raise InputError("training from a manifest needs --name")
    else:
        recipe, corpora = recipe_for(source, name, language, lexicon, lm, text), Path()
    print(run.train(recipe, corpora, work, Store(models).folder, jobs))


def lm(
    text_file: Annotated[Path, Argument(help="Sentences of the domain, one on each line.")],
    base: Annotated[str, Option(metavar="MODEL", help="The model to start from.")],
    name: Annotated[str, Option(help="The new model's name.")],
    weight: Annotated[float, Option(min=0.01, max=0.99, help="The new text's share of the mixture.")] = 0.5,
    words: p.Words = None,
    models: p.Models = None,
    jobs: p.Jobs = None,
) -> None:
    """Mix a domain's text into a model's language model, and publish the result as a new model."""
    from hmnet_training.lm.domain import publish_domain_model

    store = Store(models)
    readings = p.checked_options(words=words).get("words")
    print(publish_domain_model(text_file, store.locate(base), name, weight, readings, store.folder, jobs))


def evaluate(
    manifest: Annotated[Path, Argument(help="Recordings with their transcripts.")],
    model: p.Model = None,
    models: p.Models = None,
    unit: p.Unit = "words",
    voice: p.Voice = "auto",
    effort: p.Effort = "normal",
    grammar: p.Grammar = None,
    words: p.Words = None,
    profile: p.Profile = None,
    lattice: Annotated[bool, Option(help="Also score the best path through each lattice.")] = True,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
    jobs: p.Jobs = None,
) -> None:
    """Count a model's errors, and measure its speed."""
    from hmnet.recognizer import load
    from hmnet_training.corpus.sources import read_source
    from hmnet_training.evaluation import evaluate as evaluation

    options = p.checked_options(grammar, words=words, profile=profile, voice=voice, effort=effort)
    utterances, recognizer = read_source(manifest), load(model, models=models)
    figures = evaluation.evaluate(
        recognizer, utterances, unit, lattices=lattice, jobs=jobs or os.cpu_count(), **options
    ).summary()
    scored_by = "phone" if unit == "phones" else "word" if recognizer.model.writing.separator else "character"
    summary = {"model": recognizer.name, "scored_by": scored_by, **figures}
    print(json.dumps(summary) if as_json else "\n".join(f"{k.replace('_', ' '):<25} {v}" for k, v in summary.items()))
