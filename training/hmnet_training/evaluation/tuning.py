"""Fitting a model's search weights, confidence and rejection threshold to held-out speech."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import chain
from pathlib import Path

import numpy as np

from hmnet.errors import InputError
from hmnet.lm.transcript import Transcript
from hmnet.model.card import Card, Decoding
from hmnet.model.model import Model
from hmnet.options import Unit
from hmnet.pipeline.first_pass import search_transcript
from hmnet.recognizer import Recognizer
from hmnet.search.confidence import cost_per_phone
from hmnet.search.settings import SearchSettings
from hmnet_training.corpus.pronouncer import Pronouncer
from hmnet_training.corpus.shards import SAMPLE_RATE
from hmnet_training.corpus.utterance import Utterance
from hmnet_training.evaluation.calibration import Examples, examples, fit_confidence
from hmnet_training.evaluation.evaluate import UnscorableError, evaluate, load_trial
from hmnet_training.evaluation.replay import replaying
from hmnet_training.evaluation.scoring import Errors
from hmnet_training.jobs import each, log, restore, save, total
from hmnet_training.publishing import Published

_BATCHES = 8
_MAX_MOVES = 4  # along each setting
_NOISE_PHONES = 25  # a second of noise costs as much as this many ill-fitting phones, about twice as many as fit in it
_REJECTION_MARGIN = 1.4  # nats per phone above the ninth decile; the worst tenth may hold sounds that its text lacks


def save_trials(utterances: Sequence[Utterance], folder: Path) -> list[Path]:
    """Decode recordings once, into a few files for the workers to share."""
    count = min(_BATCHES, len(utterances))
    batches = [(utterances[number::count], folder / f"{number}.trials") for number in range(count)]
    return list(each(_save_trials, batches))


def tune(draft: Published, card: Card, dev: Sequence[Path], test: Sequence[Path]) -> Card:
    """Return the card with each unit tuned, if the speech has something to score it against, and with its errors."""
    units = dict(card.units)
    accuracy = {}
    for unit, decoding in card.units.items():
        untuned_error = _error(draft, dev, unit, decoding.search)
        if untuned_error is None:
            continue
        search, dev_error = _best_weights(draft, dev, unit, decoding.search, untuned_error)
        confidence = fit_confidence(list(each(_examples, dev, draft, unit, search)))
        units[unit] = Decoding(search=search, confidence=confidence)
        for name, percent in (("dev", dev_error), ("test", _error(draft, test, unit, search))):
            if percent is not None:
                accuracy[f"{name}_{unit}_error_percent"] = round(percent, 2)
                log.info("%s: %.1f%% error on %s", unit, percent, name)
    return card.model_copy(update={"units": units, "accuracy": accuracy})


def fit_rejection(draft: Published, card: Card, dev: Sequence[Path], pronouncer: Pronouncer) -> Card:
    """Set a cost per phone that nearly every true transcript stays under, and a cost of noise above that of speech."""
    unit, decoding = next(iter(card.units.items()))
    costs = list(chain.from_iterable(each(_costs_per_phone, dev, draft, unit, decoding.search, pronouncer)))
    if not costs:
        return card
    poor = float(np.percentile(costs, 90)) + 1e-3
    limits = {"rejection_threshold": round(poor + _REJECTION_MARGIN, 3), "noise_cost": round(_NOISE_PHONES * poor, 3)}
    return card.model_copy(update=limits)


def with_search(model: Model, unit: Unit, search: SearchSettings) -> Model:
    units = model.card.units | {unit: Decoding(search=search)}
    return replace(model, card=model.card.model_copy(update={"units": units}))


def _best_weights(
    draft: Published, dev: Sequence[Path], unit: Unit, best: SearchSettings, least: float
) -> tuple[SearchSettings, float]:
    """Walk along the language weight, then the word cost, while the error falls."""
    for name, size in (("lm_weight", 0.15 * best.lm_weight), ("word_cost", 0.5)):
        for step in (size, -size):
            start = best
            for _ in range(_MAX_MOVES):
                tried = best.model_copy(update={name: round(getattr(best, name) + step, 3)})
                if (percent := _error(draft, dev, unit, tried)) is None or percent >= least:
                    break
                best = tried
                least = percent
            if best is not start:
                break
    return best, least


def _error(draft: Published, batches: Sequence[Path], unit: Unit, search: SearchSettings) -> float | None:
    errors = [found for found in each(_errors, batches, draft, unit, search) if found]
    return total(errors).percent if errors else None


@lru_cache(1)
def _replaying(draft: Published) -> Model:
    return replaying(draft.load())


@lru_cache(1)
def _searching(draft: Published, unit: Unit, search: SearchSettings) -> Model:
    """The batches of one setting share a model, and so its graph."""
    return with_search(_replaying(draft), unit, search)


def _save_trials(batch: tuple[Sequence[Utterance], Path]) -> Path:
    utterances, path = batch
    return save([load_trial(utterance) for utterance in utterances], path)


def _errors(batch: Path, draft: Published, unit: Unit, search: SearchSettings) -> Errors | None:
    trials = [
        trial for trial in restore(batch) if trial.utterance.text or (unit == "phones" and trial.utterance.phones)
    ]
    with suppress(UnscorableError):
        return evaluate(Recognizer(_searching(draft, unit, search)), trials, unit, jobs=1).errors
    return None


def _examples(batch: Path, draft: Published, unit: Unit, search: SearchSettings) -> Examples:
    return examples(_searching(draft, unit, search), unit, restore(batch))


def _costs_per_phone(
    batch: Path, draft: Published, unit: Unit, search: SearchSettings, pronouncer: Pronouncer
) -> list[float]:
    """Return the cost of each recording that can be aligned with its transcript."""
    model = _searching(draft, unit, search)
    costs = []
    for utterance, samples in restore(batch):
        with suppress(InputError):  # a word or a phone that training never met
            transcript = Transcript(pronouncer.words(utterance), model.card.phones)
            lattice = search_transcript(model, transcript, samples, SAMPLE_RATE)
            if lattice.complete:
                costs.append(cost_per_phone(lattice.best_path()))
    return costs
