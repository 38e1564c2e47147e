"""Giving a published model a recipe's words, while its acoustic model and its loop of phones stay as they are."""

from collections.abc import Sequence
from pathlib import Path

from hmnet._util.arrays import Arrays
from hmnet.errors import InputError
from hmnet.lm.word_ends import plain_phones
from hmnet.model.card import Card, Decoding, Part
from hmnet.model.loading import read_arrays, read_card
from hmnet.model.model import Model
from hmnet.model.store import Store
from hmnet.recognizer import Recognizer
from hmnet_training.corpus.utterance import Utterance
from hmnet_training.evaluation.calibration import examples, fit_confidence
from hmnet_training.evaluation.evaluate import evaluate, load_trial
from hmnet_training.evaluation.replay import replaying
from hmnet_training.evaluation.tuning import fit_rejection, save_trials
from hmnet_training.jobs import Workspace, log, thinned
from hmnet_training.lm.pipeline import build_word_network
from hmnet_training.lm.sources import TextReader
from hmnet_training.material import gather_material
from hmnet_training.publishing import Published, publish
from hmnet_training.recipe import Recipe

_CALIBRATION_RECORDINGS = 100  # at most; they give the five weights of confidence thousands of words


def replace_words(recipe: Recipe, corpora: Path, work: Workspace, models: Store, *, force: bool) -> Path:
    """Return the folder of the published model. Its search settings are the recipe's, or else the old ones."""
    kept = Published.at(models.locate(recipe.words.acoustics_of))
    old = read_card(kept.folder)
    if old.language != recipe.language or "words" not in old.units:
        raise InputError(f"{old.name} does not recognise words of the language {recipe.language}")
    material = gather_material(work, recipe, corpora, kept)
    reader = TextReader(work, recipe.words, corpora, material.pronouncer, plain_phones(old.phones))
    network = build_word_network(reader, material)
    if network is None:
        raise InputError("the speech has no transcripts with words that the model can say")
    parts: dict[Part, Arrays] = {part: read_arrays(kept.folder, part, checksum) for part, checksum in old.files.items()}
    parts["words"] = network.to_arrays()

    card = _described(old, recipe)
    draft = Published.at(publish(card, parts, work.folder_for(card, parts)))
    if recipe.tuned:
        model = replaying(draft.load())
        card = _calibrated(card, model, [*material.dev, *reader.more_dev()])
        card = _measured(card, model, material.test)
    if card.units["words"].search.lm_weight != old.units["words"].search.lm_weight:  # the unit of the thresholds
        dev_files = work.step(save_trials, material.dev, work.folder_for(save_trials, material.dev))
        card = fit_rejection(draft, card, dev_files, material.pronouncer)
    return publish(card, parts, models.folder, share_vocabulary=recipe.share_vocabulary, replace=force)


def _described(old: Card, recipe: Recipe) -> Card:
    """The old credits stay, because the acoustic model does. The old figures for words no longer hold."""
    decoding = old.units["words"]
    search = recipe.search.get("words", decoding.search)
    changes = {
        "name": recipe.name,
        "written_form": recipe.written_form,
        "description": recipe.description,
        "sources": tuple(dict.fromkeys([*recipe.sources, *old.sources])),
        "units": old.units | {"words": Decoding(search=search, confidence=decoding.confidence)},
        "accuracy": {name: figure for name, figure in old.accuracy.items() if "_words_" not in name},
    }
    return old.model_copy(update=changes)


def _calibrated(card: Card, model: Model, dev: Sequence[Utterance]) -> Card:
    chosen = thinned(dev, _CALIBRATION_RECORDINGS)
    confidence = fit_confidence([examples(model, "words", [load_trial(utterance)]) for utterance in chosen])
    decoding = Decoding(search=card.units["words"].search, confidence=confidence)
    return card.model_copy(update={"units": card.units | {"words": decoding}})


def _measured(card: Card, model: Model, test: Sequence[Utterance]) -> Card:
    if not test:
        return card
    percent = evaluate(Recognizer(model), test).errors.percent
    log.info("words: %.1f%% error on test", percent)
    return card.model_copy(update={"accuracy": card.accuracy | {"test_words_error_percent": round(percent, 2)}})
