"""Fitting a model's search weights, confidence and misfit limit to held-out speech."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from rapidfuzz.distance import Levenshtein

from hmnet.arrays import Doubles
from hmnet.custom import reader_for
from hmnet.errors import InputError
from hmnet.language.transcript import Transcript
from hmnet.model.card import Decoding
from hmnet.model.model import Model
from hmnet.options import Options, Unit
from hmnet.recognizer import Recognizer
from hmnet.search.confidence import evidence, misfit
from hmnet.search.lattice import NO_WORD
from hmnet.search.settings import SearchSettings
from hmnet.task import Task
from hmnet.whole import search_whole
from hmnet_training.corpus.pronouncer import Pronouncer
from hmnet_training.corpus.shards import SAMPLE_RATE
from hmnet_training.evaluation.evaluate import Trial, UnreadableError, evaluate, reference_units
from hmnet_training.jobs import log

_MAX_MOVES = 4  # along each setting
_NOISE_PHONES = 25  # a second of noise costs as much as this many ill-fitting phones, about twice as many as fit in it
_MISFIT_MARGIN = 1.4  # nats per phone above the ninth decile; the worst tenth may hold sounds that its text lacks


def tune(model: Model, dev: Sequence[Trial]) -> tuple[Model, dict[Unit, float]]:
    """Return the tuned model, and its error for each unit that could be scored."""
    errors: dict[Unit, float] = {}
    for unit in model.card.units:
        try:
            search, errors[unit] = _best_weights(model, unit, dev)
        except InputError as error:  # nothing to score this unit against
            log.info("%s are not tuned: %s", unit, error)
            continue
        confidence = _fit_confidence(with_decoding(model, unit, Decoding(search=search)), unit, dev)
        model = with_decoding(model, unit, Decoding(search=search, confidence=confidence))
    return model, errors


def with_decoding(model: Model, unit: Unit, decoding: Decoding) -> Model:
    return replace(model, card=model.card.model_copy(update={"units": model.card.units | {unit: decoding}}))


def _best_weights(model: Model, unit: Unit, dev: Sequence[Trial]) -> tuple[SearchSettings, float]:
    """Walk along the language weight, then the word cost, while the error falls."""

    def error(settings: SearchSettings) -> float:
        return evaluate(Recognizer(with_decoding(model, unit, Decoding(search=settings))), dev, unit).errors.percent

    best = model.card.units[unit].search
    least = error(best)
    for name, size in (("lm_weight", 0.15 * best.lm_weight), ("word_cost", 0.5)):
        for step in (size, -size):
            start = best
            for _ in range(_MAX_MOVES):
                tried = best.model_copy(update={name: round(getattr(best, name) + step, 3)})
                if (percent := error(tried)) >= least:
                    break
                best, least = tried, percent
            if best is not start:
                break
    log.info("%s: %.1f%% error on dev, with weight %g and word cost %g", unit, least, best.lm_weight, best.word_cost)
    return best, least


def words_right(reference: Sequence[str], words: Sequence[Sequence[str]]) -> list[bool]:
    """Tell, for each word given as its scoring units, whether all of them match the reference."""
    hypothesis = [unit for word in words for unit in word]
    matched = np.zeros(len(hypothesis), bool)
    for block in Levenshtein.opcodes(reference, hypothesis).as_matching_blocks():
        matched[block.b : block.b + block.size] = True
    return [bool(part.all()) for part in np.split(matched, np.cumsum([len(word) for word in words], dtype=int))[:-1]]


def _fit_confidence(model: Model, unit: Unit, dev: Sequence[Trial]) -> Any:
    task = Task(model, Options(unit=unit))
    units_of = model.writing.scoring_units if unit == "words" else str.split
    rows, right = list[Sequence[float]](), []
    reader = reader_for(model)
    for trial in dev:
        try:
            reference = reference_units(trial.utterance, unit, model.writing, reader)
        except UnreadableError:
            continue
        lattice = search_whole(task, trial.samples, SAMPLE_RATE)
        steps = [step for step in lattice.best_path() if step.label != NO_WORD]
        rows += map(evidence, steps, lattice.word_posteriors(steps))
        texts = [task.language.entry(step.label).term.text for step in steps]
        right += words_right(reference, [units_of(text) for text in texts])
    start = np.array(Decoding().confidence, float)
    return tuple(_logistic_regression(np.array(rows).reshape(-1, len(start)), np.array(right), start).round(4).tolist())


def _logistic_regression(rows: Doubles, targets: Doubles, prior: Doubles) -> Doubles:
    """Newton's method, with a unit Gaussian prior so that a small dev set does no harm."""
    weights = np.zeros_like(prior)
    for _ in range(25):
        predicted = 0.5 + 0.5 * np.tanh(rows @ weights / 2)
        curvature = (rows.T * predicted * (1 - predicted)) @ rows + np.eye(len(prior))
        weights += np.linalg.solve(curvature, rows.T @ (targets - predicted) + prior - weights)
    return weights


def fit_rejection(model: Model, dev: Sequence[Trial], pronouncer: Pronouncer) -> dict[str, float]:
    """Return a misfit limit that nearly every true transcript stays under, and a cost of noise above that of speech."""
    options, misfits = Options(unit=next(iter(model.card.units))), []
    for trial in dev:
        try:
            transcript = Transcript(pronouncer.words(trial.utterance), model.card.phones)
        except InputError:  # a word or a phone that training never met
            continue
        if (lattice := search_whole(Task(model, options, transcript), trial.samples, SAMPLE_RATE)).complete:
            misfits.append(misfit(lattice.best_path()))
    poor = float(np.percentile(misfits, 90)) + 1e-3 if misfits else None
    return (
        {"misfit_limit": round(poor + _MISFIT_MARGIN, 3), "noise_cost": round(_NOISE_PHONES * poor, 3)} if poor else {}
    )
