"""Interpolated modified Kneser-Ney estimation (Chen and Goodman, 1998)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hmnet._util.arrays import Doubles, Flags, Ints, Records
from hmnet.lm.lexicon import SENTENCE_START
from hmnet.lm.ngram import NEVER, Ngram

_FALLBACK_DISCOUNTS = np.array([0, 0.5, 1, 1.5])


class _Order(NamedTuple):
    """The n-grams of one length. Parents and suffixes are places among the next shorter ones."""

    parents: Ints
    words: Ints
    suffixes: Ints
    counts: Ints
    opens_sentence: Flags


def estimate(tokens: Ints, order: int, base: Doubles) -> Ngram:
    """Estimate from sentences that each run from SENTENCE_START to SENTENCE_END. Unigrams back off to `base`."""
    orders = _count(tokens, order, len(base))
    parents = [np.full(1, -1)]
    words = [np.zeros(1, np.int32)]
    costs = [np.zeros(1)]
    backoffs = []
    probabilities = base  # of the order below
    first_history = 0
    for level, longer in zip(orders, [*orders[1:], None], strict=True):
        history_count = len(words[-1])
        counts = _adjusted_counts(level, longer)
        discounts = _discounts(counts)[np.minimum(counts, 3)]
        totals = np.bincount(level.parents, counts, history_count)
        discounted = np.bincount(level.parents, discounts, history_count)
        left_over = np.where(totals > 0, discounted / np.maximum(totals, 1), 1)
        own = (counts - discounts) / np.maximum(totals, 1)[level.parents]
        probabilities = own + left_over[level.parents] * probabilities[level.suffixes]
        parents.append(level.parents + first_history)
        words.append(level.words)
        costs.append(to_costs(probabilities))
        backoffs.append(-np.log(left_over))
        first_history += history_count
    backoffs.append(np.zeros(len(words[-1])))
    return join_orders(parents, words, costs, backoffs)


def to_costs(probabilities: Doubles) -> Doubles:
    return np.asarray(-np.log(np.maximum(probabilities, np.exp(-NEVER))))


def join_orders(*columns: Sequence[Records]) -> Ngram:
    """Make an n-gram from lists of parents, words, costs and back-offs, each with an array for every order."""
    parents, words, costs, backoffs = map(np.concatenate, columns)
    return Ngram(
        parents.astype(np.int32), words.astype(np.int32), costs.astype(np.float32), backoffs.astype(np.float32)
    )


def _count(tokens: Ints, order: int, term_count: int) -> list[_Order]:
    every = np.arange(term_count, dtype=np.int32)
    counts = np.bincount(tokens, minlength=term_count).astype(np.int32)
    orders = [_Order(np.zeros_like(every), every, every, counts, every == SENTENCE_START)]
    ending_at = tokens.astype(np.int64)  # the n-gram of the latest order that ends at each token, or -1
    for _ in range(order - 1):
        places = np.flatnonzero((ending_at[:-1] >= 0) & (tokens[1:] != SENTENCE_START)) + 1
        keys, inverse, repeats = np.unique(
            ending_at[places - 1] * term_count + tokens[places], return_inverse=True, return_counts=True
        )
        parents, words = np.divmod(keys, term_count)
        suffixes = np.empty(len(keys), np.int32)
        suffixes[inverse] = ending_at[places]
        orders.append(_Order(parents, words, suffixes, repeats.astype(np.int32), orders[-1].opens_sentence[parents]))
        ending_at = np.full(len(tokens), -1)
        ending_at[places] = inverse
    return orders


def _adjusted_counts(level: _Order, longer: _Order | None) -> Ints:
    """Below the top order, an n-gram counts its distinct left neighbours, where there can be any."""
    counts = level.counts
    if longer is not None:
        left_neighbours = np.bincount(longer.suffixes, minlength=len(counts))
        counts = np.where(level.opens_sentence, counts, left_neighbours)
    return np.where(level.words == SENTENCE_START, 0, counts)


def _discounts(counts: Ints) -> Doubles:
    """Return the discounts for counts of 0, 1, 2, and 3 or more."""
    n = np.bincount(np.minimum(counts, 5), minlength=6)[1:5]
    if n.min() == 0:
        return _FALLBACK_DISCOUNTS
    k = np.arange(1, 4)
    discounts = k - (k + 1) * n[0] / (n[0] + 2 * n[1]) * n[1:] / n[:-1]
    return np.append(0, discounts) if discounts.min() > 0 else _FALLBACK_DISCOUNTS
