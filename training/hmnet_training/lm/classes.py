"""The variable-order class n-gram (Masataki and Sagisaka, 1996).

It starts as a bigram of broad classes. Each round then makes the moves that most raise the likelihood: giving a word
a class of its own, or joining two such words into one unit, which lengthens the context.
Held-out text says when to stop.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from hmnet._util.arrays import Doubles, Flags, Ints, Records
from hmnet.lm.decoding_network import DecodingNetwork
from hmnet.lm.lexicon import SENTENCE_END, SENTENCE_START, Lexicon
from hmnet.lm.ngram import Ngram
from hmnet.text.terms import Entry, Term
from hmnet_training.jobs import log
from hmnet_training.lm import kneser_ney, mixing
from hmnet_training.lm.class_expansion import ClassBigram, expand

_MARKS = [SENTENCE_START, SENTENCE_END]  # as terms, and as their own classes
_BROAD_CLASSES = 60
_CLUSTERING_PASSES = 6
_CANDIDATES = 1000  # of each kind of move, by frequency
_GROWTH = 0.15  # moves in a round, as a share of the classes
_MOST_CLASSES = 4000
_PATIENCE = 4  # rounds that may fail to help the held-out text
_ADDED_COUNT = 0.1  # smooths counts that may be zero


@dataclass(frozen=True)
class Units:
    """Texts as words and joined words, and the class of each such unit."""

    tokens: Ints
    held_out: Ints
    classes: Ints  # (units,)
    joins: tuple[tuple[int, int], ...] = ()  # the parts of the units that follow the lexicon's terms

    @property
    def counts(self) -> Records:
        return np.bincount(self.tokens, minlength=len(self.classes))

    @property
    def class_count(self) -> int:
        return int(self.classes.max()) + 1

    def model(self) -> tuple[Ngram, Doubles]:
        """Return the bigram of classes, and each unit's share of its class."""
        predicted = self.class_count - 1  # all but SENTENCE_START
        uniform = np.append(0, np.full(predicted, 1 / predicted))
        bigram = kneser_ney.estimate(self.classes[self.tokens], 2, uniform)
        smoothed = self.counts + _ADDED_COUNT
        return bigram, smoothed / np.bincount(self.classes, smoothed)[self.classes]

    def held_out_cost(self) -> float:
        bigram, shares = self.model()
        class_cost = mixing.token_costs(bigram, self.classes[self.held_out]).sum()
        return float(class_cost - np.log(shares[self.held_out]).sum())

    def split(self, unit: int) -> "Units":
        """Give a unit a class of its own."""
        classes = self.classes.copy()
        classes[unit] = self.class_count
        return replace(self, classes=classes)

    def join(self, parts: tuple[int, int]) -> "Units":
        """Make a new unit, in a class of its own, of two that follow each other."""
        unit = len(self.classes)
        return Units(
            _joined(self.tokens, parts, unit),
            _joined(self.held_out, parts, unit),
            np.append(self.classes, self.class_count),
            (*self.joins, parts),
        )


class _Splits(NamedTuple):
    """Units that might get a class of their own, and what the log-likelihood would gain."""

    units: Records
    gains: Doubles


class _Joins(NamedTuple):
    """Pairs of units that might become one, and what the log-likelihood would gain."""

    firsts: Records
    lasts: Records
    gains: Doubles


class _Candidates:
    """The moves that one round may choose from."""

    def __init__(self, units: Units) -> None:
        self._units = units
        self._counts = units.counts
        self._sequence = units.classes[units.tokens]
        self._pair_counts = _table(self._sequence[:-1], self._sequence[1:], units.class_count, units.class_count)
        self._alone = np.bincount(units.classes)[units.classes] == 1

    def splits(self) -> _Splits:
        shared_counts = np.where(self._alone, 0, self._counts)
        units = np.argsort(-shared_counts, kind="stable")[:_CANDIDATES]
        units = units[shared_counts[units] > 1]
        classes = self._units.classes[units]
        class_counts = np.bincount(self._sequence, minlength=self._units.class_count)
        gains = self._context_gains(self._units.tokens, units, 1, classes, classes)
        return _Splits(units, gains - 2 * _parting_gain(self._counts[units], class_counts[classes]))

    def joins(self, joinable: Flags) -> _Joins:
        tokens = self._units.tokens
        classes = self._units.classes
        eligible = (self._alone & joinable)[tokens]
        is_pair = eligible[:-1] & eligible[1:] & (tokens[:-1] != tokens[1:])
        keys = np.where(is_pair, tokens[:-1] * np.int64(len(classes)) + tokens[1:], -1)
        distinct, repeats = np.unique(keys[is_pair], return_counts=True)
        frequent = np.argsort(-repeats, kind="stable")[:_CANDIDATES]
        firsts, lasts = np.divmod(distinct[frequent], len(classes))
        joint = repeats[frequent]
        gains = self._context_gains(keys, distinct[frequent], 2, classes[firsts], classes[lasts])
        gains -= _parting_gain(joint, self._counts[firsts]) + _parting_gain(joint, self._counts[lasts])
        return _Joins(firsts, lasts, gains)

    def _context_gains(self, keys: Records, wanted: Records, length: int, firsts: Records, lasts: Records) -> Doubles:
        """The bigrams' gain if each wanted run of `length` units leaves the classes that it starts and ends with."""
        places = np.flatnonzero(np.isin(keys, wanted))
        order = np.argsort(wanted)
        rows = order[np.searchsorted(wanted[order], keys[places])]
        before = _table(rows, self._sequence[places - 1], len(wanted), self._units.class_count)
        after = _table(rows, self._sequence[places + length], len(wanted), self._units.class_count)
        gains = _parting_gain(before, self._pair_counts.T[firsts]) + _parting_gain(after, self._pair_counts[lasts])
        return np.asarray(gains.sum(axis=1))


def build_class_ngram(
    lexicon: Lexicon, tokens: Ints, held_out: Ints, phone_set: Sequence[str], separator: str, size: int
) -> DecodingNetwork:
    joinable = np.array([term.kind == "word" for term in lexicon.terms()])
    joinable[_MARKS] = False
    best = grown = Units(tokens, held_out, _cluster(tokens, lexicon.term_count))
    least_cost = best.held_out_cost()
    failures = 0
    while grown.class_count <= _MOST_CLASSES and failures < _PATIENCE:
        grown = _grow(grown, np.append(joinable, np.ones(len(grown.joins), bool)))
        failures += 1
        if (cost := grown.held_out_cost()) < least_cost:
            best = grown
            least_cost = cost
            failures = 0
    perplexity = np.exp(least_cost / np.count_nonzero(held_out != SENTENCE_START))
    log.info("%d classes, %d joined units; perplexity on dev: %.1f", best.class_count, len(best.joins), perplexity)
    return _decoding_network(best, lexicon, phone_set, separator, size)


def _cluster(tokens: Ints, term_count: int) -> Ints:
    """Move every word to the class whose neighbours, left and right, are most like its own."""
    first = len(_MARKS)
    class_count = first + _BROAD_CLASSES
    by_frequency = np.argsort(-np.bincount(tokens, minlength=term_count), kind="stable")
    classes = (first + np.argsort(by_frequency) % _BROAD_CLASSES).astype(np.int32)
    classes[_MARKS] = _MARKS
    for _ in range(_CLUSTERING_PASSES):
        likelihoods = np.zeros((term_count, _BROAD_CLASSES))
        for words, neighbours in ((tokens[1:], tokens[:-1]), (tokens[:-1], tokens[1:])):
            by_word = _table(words, classes[neighbours], term_count, class_count)
            by_class = _table(classes[words], classes[neighbours], class_count, class_count)[first:] + _ADDED_COUNT
            likelihoods += by_word @ np.log(by_class / by_class.sum(axis=1, keepdims=True)).T
        classes[first:] = first + likelihoods[first:].argmax(axis=1)
    return _without_gaps(classes)


def _grow(units: Units, joinable: Flags) -> Units:
    """Make one round's best moves. A unit takes part in one join at most, because the gains assume no others."""
    candidates = _Candidates(units)
    splits = candidates.splits()
    joins = candidates.joins(joinable)
    best_first = np.argsort(-np.concatenate([splits.gains, joins.gains]), kind="stable")
    joined = set[int]()
    for move in best_first[: round(_GROWTH * units.class_count) + 1].tolist():
        if move < len(splits.units):
            units = units.split(splits.units[move])
            continue
        pair = move - len(splits.units)
        parts = (int(joins.firsts[pair]), int(joins.lasts[pair]))
        if joined.isdisjoint(parts):
            joined.update(parts)
            units = units.join(parts)
    return replace(units, classes=_without_gaps(units.classes))


def _without_gaps(classes: Ints) -> Ints:
    _, renumbered = np.unique(classes, return_inverse=True)
    return renumbered.astype(np.int32)


def _parting_gain(part: Records, whole: Records) -> Doubles:
    """Return the change in the sum of n log n when `part` is counted apart from the rest of `whole`."""
    return _n_log_n(part) + _n_log_n(whole - part) - _n_log_n(whole)


def _n_log_n(counts: Records) -> Doubles:
    return np.asarray(counts * np.log(np.maximum(counts, 1)))


def _table(rows: Records, columns: Records, height: int, width: int) -> Records:
    """Count how often each row meets each column."""
    return np.bincount(rows.astype(np.int64) * width + columns, minlength=height * width).reshape(height, width)


def _joined(tokens: Ints, parts: tuple[int, int], unit: int) -> Ints:
    places = np.flatnonzero((tokens[:-1] == parts[0]) & (tokens[1:] == parts[1]))
    joined = tokens.copy()
    joined[places] = unit
    return np.delete(joined, places + 1)


def _decoding_network(
    units: Units, lexicon: Lexicon, phone_set: Sequence[str], separator: str, size: int
) -> DecodingNetwork:
    """Add the joined units to the lexicon, and expand the bigram of classes over its terms."""
    terms = lexicon.terms()
    entries = lexicon.entries(phone_set)
    phones = {entry.term: entry.phones for entry in entries}
    for first_number, last_number in units.joins:
        first = terms[first_number]
        last = terms[last_number]
        term = Term(first.text + separator + last.text, first.reading + last.reading)
        phones.setdefault(term, phones[first] + phones[last])
        terms.append(term)
        entries.append(Entry(term, phones[term]))
    lexicon = Lexicon.build(entries, phone_set)

    numbers = {term: number for number, term in enumerate(lexicon.terms())}
    unit_terms = np.array([numbers[term] for term in terms])  # a join that was already a word takes its place
    bigram, unit_shares = units.model()
    classes = np.zeros(len(numbers), np.int64)
    classes[unit_terms] = units.classes
    shares = np.zeros(len(numbers))
    shares[unit_terms] = unit_shares
    class_counts = np.bincount(units.classes[units.tokens], minlength=units.class_count)
    return DecodingNetwork(lexicon, expand(ClassBigram(bigram, classes, shares, class_counts), size))
