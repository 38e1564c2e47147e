"""Carrying out a recipe, from recordings and text to a published model."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from hmnet._util.arrays import Arrays
from hmnet.acoustic.gmm.gaussian import GaussianScorer
from hmnet.errors import InputError
from hmnet.lm.word_ends import plain_phones
from hmnet.model.card import Card, Decoding, Gaussians, Part
from hmnet.model.loading import read_card
from hmnet.model.store import ALIGNING_MODEL, BUNDLED, Store
from hmnet.search.settings import SearchSettings
from hmnet_training.acoustics import Acoustics
from hmnet_training.classic.fuzzy_vq import train_fuzzy_vq
from hmnet_training.classic.hybrid import train_hybrid
from hmnet_training.cluster import connect
from hmnet_training.corpus.shards import Corpus, prepare_corpus
from hmnet_training.evaluation.tuning import fit_rejection, save_trials, tune
from hmnet_training.gaussian.estimation import fit_durations, heard_triphones
from hmnet_training.gaussian.pipeline import Trained, train_gaussians
from hmnet_training.gaussian.word_ends import with_word_ends
from hmnet_training.jobs import Workspace, log, workers
from hmnet_training.lm.pipeline import build_vocabularies
from hmnet_training.lm.replacing import replace_words
from hmnet_training.material import Material, gather_material
from hmnet_training.neural.pipeline import train_network
from hmnet_training.publishing import Published, publish
from hmnet_training.recipe import Recipe

_LEAST_SECONDS, _AMPLE_SECONDS = 30, 1800
_UNTUNED_DEV = 20  # recordings from which even an untuned model learns what to reject


def train(
    recipe: Recipe,
    corpora: Path,
    work_folder: Path,
    models: Path,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Path:
    """Return the folder of the published model."""
    with working(work_folder, jobs, scheduler) as work:
        return carry_out(recipe, corpora, work, Store(models))


@contextmanager
def working(folder: Path, jobs: int | None, scheduler: str | None = None) -> Iterator[Workspace]:
    work = Workspace(folder)
    with connect(scheduler, work.folder) as cluster, workers(jobs, cluster):
        yield work


def carry_out(recipe: Recipe, corpora: Path, work: Workspace, models: Store) -> Path:
    if recipe.words.acoustics_of:
        return replace_words(recipe, corpora, work, models)
    if (recipe.network or recipe.hybrid) and find_spec("torch") is None:
        raise InputError("training a network needs torch: in hmnet's folder, pip install '.[neural]'")
    init, lender = (
        Published.at(models.locate(name)) if name else None for name in (recipe.init, recipe.words.borrowed)
    )
    bundled = Published.at(BUNDLED / ALIGNING_MODEL)
    cutter = init or (bundled if read_card(bundled.folder).language == recipe.language else None)
    material = gather_material(work, recipe, corpora, cutter)
    corpus = _prepare(work, material, lender or (init if recipe.network else None))
    vocabularies = build_vocabularies(work, recipe, corpora, material, corpus.phones, init, lender)

    settings = recipe.gaussian
    if recipe.network or recipe.fuzzy_vq or recipe.hybrid:  # the Gaussians only align
        settings = settings.model_copy(update={"normalised": False})
    elif settings.word_ends:
        corpus = work.step(with_word_ends, corpus)
    trained = train_gaussians(work, corpus, settings, init)
    dropped = [*material.dropped, *trained.dropped]
    (work.folder / "dropped.txt").write_text("".join(f"{line}\n" for line in dropped), "utf-8")
    log.info("%d recordings or their copies were left out: see %s", len(dropped), work.folder / "dropped.txt")

    if recipe.network:
        acoustics = train_network(work, corpus, trained, recipe.network, corpora, init)
    elif recipe.fuzzy_vq:
        acoustics = train_fuzzy_vq(work, corpus, trained, recipe.fuzzy_vq)
    elif recipe.hybrid:
        acoustics = train_hybrid(work, corpus, trained, recipe.hybrid)
    else:
        arrays = GaussianScorer(tuple(trained.voice_sets.values()), normalised=trained.normalised).to_arrays()
        acoustics = Acoustics(trained.front_end, trained.model.hmnet, Gaussians(), arrays, tuple(trained.voice_sets))

    rules = material.pronouncer.rules
    inherited = [source for model in (init, lender) if model for source in read_card(model.folder).sources]
    card = Card(
        **recipe.model_dump(include={"name", "description", "language", "cpu_cost", "lateness"}),
        sources=tuple(dict.fromkeys([*recipe.sources, *inherited])),
        phones=corpus.phones,
        rules=rules and rules.text,
        analysis=acoustics.front_end.analysis,
        mean=acoustics.front_end.mean,
        scorer=acoustics.scorer,
        voices=acoustics.voices,
        units={unit: Decoding(search=recipe.search.get(unit, SearchSettings())) for unit in vocabularies},
    )
    parts: dict[Part, Arrays] = {"acoustic": _acoustic_arrays(acoustics, trained)}
    parts.update((unit, vocabulary.to_arrays()) for unit, vocabulary in vocabularies.items())
    card = _tuned(work, card, parts, material, recipe.tuned)
    return publish(card, parts, models.folder, share_vocabulary=recipe.share_vocabulary)


def _prepare(work: Workspace, material: Material, relative: Published | None) -> Corpus:
    """The corpus takes the phone set of a model that it builds on, if that has all its phones."""
    corpus = prepare_corpus(work, material.train, material.pronouncer)
    seconds = sum(corpus.speaker_seconds.values())
    if seconds < _LEAST_SECONDS or len(corpus.phones) < 2:
        raise InputError(
            f"{seconds:.0f} s of speech is too little: training needs {_LEAST_SECONDS} s, and an hour to do well"
        )
    if seconds < _AMPLE_SECONDS and not relative:
        log.info("%.0f minutes is little speech: expect many errors on other voices and words", seconds / 60)
    phones = plain_phones(read_card(relative.folder).phones) if relative else ()
    return corpus._replace(phones=phones) if set(corpus.phones) <= set(phones) else corpus


def _acoustic_arrays(acoustics: Acoustics, aligner: Trained) -> Arrays:
    ratio = acoustics.front_end.analysis.frame_rate / acoustics.stride / aligner.front_end.analysis.frame_rate
    phones = len(acoustics.hmnet.triphones)
    durations, heard = fit_durations(aligner.originals, phones, ratio), heard_triphones(aligner.originals, phones)
    hmnet = replace(acoustics.hmnet, durations=durations, heard=heard)
    return acoustics.front_end.to_arrays() | hmnet.to_arrays() | acoustics.arrays


def _tuned(work: Workspace, card: Card, parts: dict[Part, Arrays], material: Material, fully: bool) -> Card:
    """Work on a published draft, so that the figures are those of the arrays as they are stored."""
    draft = Published.at(publish(card, parts, work.folder_for(card, parts)))
    dev = material.dev if fully else material.dev[:: len(material.dev) // _UNTUNED_DEV + 1]
    dev_files = work.step(save_trials, dev, work.folder_for(dev))
    if fully:
        test_files = work.step(save_trials, material.test, work.folder_for(material.test))
        card = work.step(tune, draft, card, dev_files, test_files)
    return work.step(fit_rejection, draft, card, dev_files, material.pronouncer)
