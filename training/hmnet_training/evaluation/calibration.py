"""Fitting word confidence to whether held-out words were right."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from hmnet._util.arrays import offsets_of
from hmnet.errors import InputError
from hmnet.model.card import Decoding
from hmnet.model.model import Model
from hmnet.options import Options, Unit
from hmnet.pipeline.customising import reader_for
from hmnet.pipeline.finished import terms_of
from hmnet.pipeline.first_pass import search_samples
from hmnet.pipeline.task import Task
from hmnet.search.confidence import evidence
from hmnet.search.lattice import NO_WORD
from hmnet.search.rescoring import rescore
from hmnet_training.corpus.shards import SAMPLE_RATE
from hmnet_training.evaluation.evaluate import Trial, reference_units, splitter

_NEWTON_STEPS = 25


class Examples(NamedTuple):
    """For each recognised word, the evidence for it and whether it was right."""

    evidence: list[Sequence[float]]
    right: list[bool]


def examples(model: Model, unit: Unit, trials: Sequence[Trial]) -> Examples:
    task = Task(model, Options(unit=unit))
    reader = reader_for(model)
    units_of = splitter(unit, model.writing)
    found = Examples([], [])
    for utterance, samples in trials:
        try:
            reference = reference_units(utterance, unit, model.writing, reader)
        except InputError:  # nothing to score this unit against
            continue
        lattice = rescore(search_samples(task, samples, SAMPLE_RATE), task.search_settings)
        steps = [step for step in lattice.best_path() if step.label != NO_WORD]
        words = [units_of(term.text) for term in terms_of(task, steps)]
        found.evidence.extend(map(evidence, steps, lattice.word_posteriors(steps)))
        found.right.extend(words_right(reference, words))
    return found


def words_right(reference: Sequence[str], words: Sequence[Sequence[str]]) -> list[bool]:
    """Tell, for each word given as its scoring units, whether all of them match the reference."""
    hypothesis = [unit for word in words for unit in word]
    matched = np.zeros(len(hypothesis), bool)
    for block in Levenshtein.opcodes(reference, hypothesis).as_matching_blocks():
        matched[block.b : block.b + block.size] = True
    bounds = offsets_of([len(word) for word in words])
    return [bool(matched[start:stop].all()) for start, stop in pairwise(bounds)]


def fit_confidence(batches: Sequence[Examples]) -> Any:
    """Logistic regression by Newton's method, with a unit Gaussian prior so that a small dev set does no harm."""
    prior = np.array(Decoding().confidence, float)
    rows = np.array([row for batch in batches for row in batch.evidence]).reshape(-1, len(prior))
    targets = np.array([right for batch in batches for right in batch.right])
    weights = np.zeros_like(prior)
    for _ in range(_NEWTON_STEPS):
        predicted = 0.5 + 0.5 * np.tanh(rows @ weights / 2)
        curvature = (rows.T * predicted * (1 - predicted)) @ rows + np.eye(len(prior))
        weights += np.linalg.solve(curvature, rows.T @ (targets - predicted) + prior - weights)
    return tuple(weights.round(4).tolist())
