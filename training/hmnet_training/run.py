"""Carrying out a recipe, from recordings and text to a published model."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from hmnet._util.arrays import Arrays
from hmnet._util.files import write_whole
from hmnet.acoustic.gmm.gaussian import GaussianScorer
from hmnet.errors import InputError
from hmnet.lm.word_ends import plain_phones
from hmnet.model.card import Card, Decoding, Gaussians, Part
from hmnet.model.loading import read_card
from hmnet.model.store import ALIGNING_MODEL, BUNDLED, Store
from hmnet.search.settings import SearchSettings
from hmnet_training.acoustics import Acoustics
from hmnet_training.cluster import connect
from hmnet_training.corpus.shards import Corpus, prepare_corpus
from hmnet_training.evaluation.tuning import fit_rejection, save_trials, tune
from hmnet_training.gaussian.estimation import fit_durations, seen_triphones
from hmnet_training.gaussian.pipeline import Trained, train_gaussians
from hmnet_training.gaussian.word_ends import with_word_ends
from hmnet_training.jobs import Workspace, log, thinned, workers
from hmnet_training.lm.pipeline import build_vocabularies
from hmnet_training.lm.replacing import replace_words
from hmnet_training.material import Material, gather_material
from hmnet_training.neural.pipeline import train_network
from hmnet_training.neural.sources import AlignedCorpora, AlignedCorpus
from hmnet_training.publishing import Published, check_name_is_free, publish
from hmnet_training.recipe import Recipe
from hmnet_training.registry import SCORERS

_LEAST_SECONDS = 30
_AMPLE_SECONDS = 1800
_UNTUNED_DEV = 20  # recordings from which even an untuned model learns what to reject


def train(
    recipe: Recipe,
    corpora: Path,
    work_folder: Path,
    models: Path,
    jobs: int | None = None,
    scheduler: str | None = None,
    *,
    force: bool = False,
) -> Path:
    """Return the folder of the published model. It takes the place of one of its name only with `force`."""
    if not force:
        check_name_is_free(recipe.name, models)
    with working(work_folder, jobs, scheduler) as work:
        return carry_out(recipe, corpora, work, Store(models), force=force)


@contextmanager
def working(folder: Path, jobs: int | None, scheduler: str | None = None) -> Iterator[Workspace]:
    work = Workspace(folder)
    with connect(scheduler, work.folder) as cluster, workers(jobs, cluster):
        yield work


def carry_out(recipe: Recipe, corpora: Path, work: Workspace, models: Store, *, force: bool) -> Path:
    if recipe.words.acoustics_of:
        return replace_words(recipe, corpora, work, models, force=force)
    if (recipe.network or recipe.hybrid) and find_spec("torch") is None:
        raise InputError("training a network needs torch: in hmnet's folder, pip install '.[neural]'")
    init = _published(recipe.init, models)
    lender = _published(recipe.words.borrowed, models)
    material = gather_material(work, recipe, corpora, init or _bundled_aligner(recipe.language))
    inherited_network = init if recipe.network else None
    corpus = _prepare(work, material, lender or inherited_network)
    vocabularies = build_vocabularies(work, recipe, corpora, material, corpus.phones, init, lender)

    if recipe.scorer_table == "gaussian" and recipe.gaussian.word_ends:
        corpus = work.step(with_word_ends, corpus)
    gaussians = _train_gaussians(work, recipe, corpus, init)
    _list_dropped([*material.dropped, *gaussians.dropped], work.folder / "dropped.txt")
    first_weights = _published(recipe.network.start_from, models) if recipe.network else None
    acoustics = _train_scorer(work, recipe, corpora, corpus, gaussians, first_weights or init)

    sources = list(recipe.sources)
    for model in (init, lender, first_weights):
        if model:
            sources += read_card(model.folder).sources
    rules = material.pronouncer.rules
    card = Card(
        **recipe.model_dump(include={"name", "description", "language", "written_form", "cpu_cost", "lateness"}),
        sources=tuple(dict.fromkeys(sources)),
        phones=corpus.phones,
        rules=rules.text if rules else None,
        analysis=acoustics.front_end.analysis,
        mean=acoustics.front_end.mean,
        scorer=acoustics.scorer,
        voices=acoustics.voices,
        units={unit: Decoding(search=recipe.search.get(unit, SearchSettings())) for unit in vocabularies},
    )
    parts: dict[Part, Arrays] = {"acoustic": _hmnet_arrays(acoustics, gaussians)}
    parts[card.scorer_part] = parts.get(card.scorer_part, {}) | acoustics.arrays
    parts.update((unit, vocabulary.to_arrays()) for unit, vocabulary in vocabularies.items())
    card = _tuned(work, card, parts, material, recipe.tuned)
    return publish(card, parts, models.folder, share_vocabulary=recipe.share_vocabulary, replace=force)


def _published(name: str, models: Store) -> Published | None:
    return Published.at(models.locate(name)) if name else None


def _bundled_aligner(language: str) -> Published | None:
    folder = BUNDLED / ALIGNING_MODEL
    return Published.at(folder) if read_card(folder).language == language else None


def _prepare(work: Workspace, material: Material, parent: Published | None) -> Corpus:
    """The corpus takes the phone set of a model that it builds on, if that has all its phones."""
    corpus = prepare_corpus(work, material.train, material.speech_pronouncer)
    seconds = corpus.seconds
    if seconds < _LEAST_SECONDS or len(corpus.phones) < 2:
        raise InputError(
            f"{seconds:.0f} s of speech is too little: training needs {_LEAST_SECONDS} s, and an hour to do well"
        )
    if parent:
        phones = plain_phones(read_card(parent.folder).phones)
        if set(corpus.phones) <= set(phones):
            return corpus._replace(phones=phones)
    elif seconds < _AMPLE_SECONDS:
        log.info("%.0f minutes is little speech: expect many errors on other voices and words", seconds / 60)
    return corpus


def _list_dropped(lines: list[str], path: Path) -> None:
    write_whole(path, "".join(f"{line}\n" for line in lines), private=True)
    log.info("%d recordings or their copies were left out: see %s", len(lines), path)


def _train_gaussians(work: Workspace, recipe: Recipe, corpus: Corpus, init: Published | None) -> Trained:
    settings = recipe.gaussian
    if recipe.scorer_table != "gaussian":  # the Gaussians only align
        settings = settings.model_copy(update={"normalised": False})
    return train_gaussians(work, corpus, settings, init)


def _aligned_corpora(work: Workspace, recipe: Recipe, corpora: Path, own: AlignedCorpus) -> AlignedCorpora:
    """Return the speech of every language that shares the recipe's network."""
    assert recipe.network
    languages = recipe.network.languages
    if languages is None:
        return {recipe.language: own}
    if recipe.language not in languages.recipes:
        raise InputError(f"network.languages lacks the recipe's own language, {recipe.language}")
    return {
        language: own if language == recipe.language else _align(work, Recipe.read(path), corpora)
        for language, path in languages.recipes.items()
    }


def _align(work: Workspace, recipe: Recipe, corpora: Path) -> AlignedCorpus:
    material = gather_material(work, recipe, corpora, _bundled_aligner(recipe.language))
    corpus = _prepare(work, material, None)
    return AlignedCorpus.of(corpus, _train_gaussians(work, recipe, corpus, None))


def _train_scorer(
    work: Workspace, recipe: Recipe, corpora: Path, corpus: Corpus, gaussians: Trained, init: Published | None
) -> Acoustics:
    if recipe.network:
        aligned = _aligned_corpora(work, recipe, corpora, AlignedCorpus.of(corpus, gaussians))
        return train_network(work, aligned, recipe.language, recipe.network.within(corpora), init)
    if recipe.scorer_table != "gaussian":
        family = SCORERS.find(recipe.scorer_table)
        return family.train(work, corpus, gaussians, getattr(recipe, recipe.scorer_table))
    voice_sets = gaussians.voice_sets
    scorer = GaussianScorer(tuple(voice_sets.values()), normalised=gaussians.normalised)
    return Acoustics(gaussians.front_end, gaussians.model.hmnet, Gaussians(), scorer.to_arrays(), tuple(voice_sets))


def _hmnet_arrays(acoustics: Acoustics, aligner: Trained) -> Arrays:
    """The HMnet also keeps the durations and the triphones of the last alignment."""
    phones = len(acoustics.hmnet.triphones)
    frame_rate = acoustics.front_end.analysis.frame_rate / acoustics.stride
    durations = fit_durations(aligner.originals, phones, frame_rate / aligner.front_end.analysis.frame_rate)
    hmnet = replace(acoustics.hmnet, durations=durations, seen_triphones=seen_triphones(aligner.originals, phones))
    return acoustics.front_end.to_arrays() | hmnet.to_arrays()


def _tuned(work: Workspace, card: Card, parts: dict[Part, Arrays], material: Material, fully: bool) -> Card:
    """Work on a published draft, so that the figures are those of the arrays as they are stored."""
    draft = Published.at(publish(card, parts, work.folder_for(card, parts)))
    dev = material.dev if fully else thinned(material.dev, _UNTUNED_DEV)
    dev_files = work.step(save_trials, dev, work.folder_for(save_trials, dev))
    if fully:
        test_files = work.step(save_trials, material.test, work.folder_for(save_trials, material.test))
        card = work.step(tune, draft, card, dev_files, test_files)
    return work.step(fit_rejection, draft, card, dev_files, material.pronouncer)
