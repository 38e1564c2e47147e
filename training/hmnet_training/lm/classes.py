"""The variable-order class n-gram (Masataki and Sagisaka, 1996).

It starts as a bigram of broad classes. Each round then makes the moves that most raise the likelihood: giving a word
a class of its own, or joining two such words into one unit, which lengthens the context.
Held-out text says when to stop.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from hmnet._util.arrays import Doubles, Ints, Records
from hmnet.lm.decoding_network import DecodingNetwork
from hmnet.lm.lexicon import SENTENCE_END, SENTENCE_START, Lexicon
from hmnet.lm.ngram import Ngram
from hmnet.text.terms import Entry, Term
from hmnet_training.jobs import log
from hmnet_training.lm import kneser_ney, mixing

_BROAD_CLASSES, _CLUSTERING_PASSES = 60, 6
_CANDIDATES = 1000  # of each kind of move, by frequency
_GROWTH = 0.15  # moves in a round, as a share of the classes
_MOST_CLASSES = 4000
_PATIENCE = 4  # rounds that may fail to help the held-out text


@dataclass(frozen=True)
class Units:
    """Texts as words and joined words, and the class of each such unit. The sentence marks are classes 0 and 1."""

    tokens: Ints
    held_out: Ints
    classes: Ints
    joins: tuple[tuple[int, int], ...] = ()  # the parts of the units that follow the lexicon's terms

    @property
    def counts(self) -> Records:
        return np.bincount(self.tokens, minlength=len(self.classes))

    def model(self) -> tuple[Ngram, Doubles]:
        """Return the bigram of classes, and each unit's share of its class."""
        size, smoothed = int(self.classes.max()) + 1, self.counts + 0.1
        bigram = kneser_ney.estimate(self.classes[self.tokens], 2, np.append(0, np.full(size - 1, 1 / (size - 1))))
        return bigram, smoothed / np.bincount(self.classes, smoothed)[self.classes]

    def held_out_cost(self) -> float:
        bigram, shares = self.model()
        return float(
            mixing.token_costs(bigram, self.classes[self.held_out]).sum() - np.log(shares[self.held_out]).sum()
        )


def build_class_ngram(
    lexicon: Lexicon, tokens: Ints, held_out: Ints, phone_set: Sequence[str], separator: str, size: int
) -> DecodingNetwork:
    joinable = np.array([term.kind == "word" for term in lexicon.terms()])
    joinable[[SENTENCE_START, SENTENCE_END]] = False
    units = Units(tokens, held_out, _cluster(tokens, lexicon.term_count))
    cost, grown, failures = units.held_out_cost(), units, 0
    while grown.classes.max() < _MOST_CLASSES and failures < _PATIENCE:
        grown, failures = _grow(grown, np.append(joinable, np.ones(len(grown.joins), bool))), failures + 1
        if (grown_cost := grown.held_out_cost()) < cost:
            units, cost, failures = grown, grown_cost, 0
    perplexity = np.exp(cost / (held_out != SENTENCE_START).sum())
    log.info(
        "%d classes, %d joined units; perplexity on dev: %.1f", units.classes.max() + 1, len(units.joins), perplexity
    )
    return _vocabulary(units, lexicon, phone_set, separator, size)


def _cluster(tokens: Ints, terms: int) -> Ints:
    """Move every word to the class whose neighbours, left and right, are most like its own."""
    ranks = np.argsort(np.argsort(-np.bincount(tokens, minlength=terms), kind="stable"))
    classes = (2 + ranks % _BROAD_CLASSES).astype(np.int32)
    for _ in range(_CLUSTERING_PASSES):
        classes[[SENTENCE_START, SENTENCE_END]] = SENTENCE_START, SENTENCE_END
        fit, size = np.zeros((terms, _BROAD_CLASSES)), _BROAD_CLASSES + 2
        for words, neighbours in ((tokens[1:], tokens[:-1]), (tokens[:-1], tokens[1:])):
            by_class = _table(classes[words], classes[neighbours], size, size)[2:] + 0.1
            fit += (
                _table(words, classes[neighbours], terms, size)
                @ np.log(by_class / by_class.sum(axis=1, keepdims=True)).T
            )
        classes[2:] = 2 + fit[2:].argmax(axis=1)
    return np.asarray(np.unique(classes, return_inverse=True)[1], np.int32)


def _grow(units: Units, joinable: Records) -> Units:
    tokens, classes, counts = units.tokens, units.classes.copy(), units.counts
    size, sequence = int(classes.max()) + 1, classes[tokens]
    pairs, class_counts = _table(sequence[:-1], sequence[1:], size, size), np.bincount(sequence, minlength=size)
    alone = np.bincount(classes)[classes] == 1

    def context_gain(rows: Ints, places: Records, length: int, firsts: Records, lasts: Records) -> Doubles:
        """What the bigrams gain if the occurrences at `places` part from the classes that they start and end with."""
        before = _table(rows, sequence[places - 1], len(firsts), size)
        after = _table(rows, sequence[places + length], len(firsts), size)
        return np.asarray((_parting(before, pairs.T[firsts]) + _parting(after, pairs[lasts])).sum(axis=1))

    words = np.argsort(-counts * ~alone, kind="stable")[:_CANDIDATES]
    words = words[(counts * ~alone)[words] > 1]
    own = classes[words]
    split_gains = context_gain(*_occurrences(tokens, words), 1, own, own) - 2 * _parting(
        counts[words], class_counts[own]
    )

    eligible = (alone & joinable)[tokens]
    keys = np.where(
        eligible[:-1] & eligible[1:] & (tokens[:-1] != tokens[1:]),
        tokens[:-1] * np.int64(len(classes)) + tokens[1:],
        -1,
    )
    distinct, repeats = np.unique(keys[keys >= 0], return_counts=True)
    frequent = np.argsort(-repeats, kind="stable")[:_CANDIDATES]
    (firsts, lasts), joint = np.divmod(distinct[frequent], len(classes)), repeats[frequent]
    join_gains = context_gain(*_occurrences(keys, distinct[frequent]), 2, classes[firsts], classes[lasts])
    join_gains -= _parting(joint, counts[firsts]) + _parting(joint, counts[lasts])

    touched = set[int]()
    for move in np.argsort(-np.concatenate([split_gains, join_gains]), kind="stable")[
        : round(_GROWTH * size) + 1
    ].tolist():
        if move < len(words):
            classes[words[move]] = classes.max() + 1
        elif not touched & set(parts := (int(firsts[move - len(words)]), int(lasts[move - len(words)]))):
            touched.update(parts)
            text, held_out = (_join(text, parts, len(classes)) for text in (units.tokens, units.held_out))
            units = Units(text, held_out, classes, (*units.joins, parts))
            classes = np.append(classes, classes.max() + 1)
    return replace(units, classes=np.unique(classes, return_inverse=True)[1].astype(np.int32))


def _occurrences(sequence: Records, wanted: Records) -> tuple[Ints, Records]:
    """Return which of the wanted values each of their occurrences is, and where it is."""
    places, order = np.flatnonzero(np.isin(sequence, wanted)), np.argsort(wanted)
    return order[np.searchsorted(wanted[order], sequence[places])].astype(np.int32), places


def _parting(part: Records, whole: Records) -> Doubles:
    """Return the change in the sum of n log n when `part` is counted apart from the rest of `whole`."""
    return np.asarray(
        sum(sign * n * np.log(np.maximum(n, 1)) for sign, n in ((1, part), (1, whole - part), (-1, whole)))
    )


def _table(rows: Records, columns: Records, height: int, width: int) -> Records:
    return np.bincount(rows.astype(np.int64) * width + columns, minlength=height * width).reshape(height, width)


def _join(tokens: Ints, parts: tuple[int, int], unit: int) -> Ints:
    places, joined = np.flatnonzero((tokens[:-1] == parts[0]) & (tokens[1:] == parts[1])), tokens.copy()
    joined[places] = unit
    return np.delete(joined, places + 1)


def _vocabulary(units: Units, lexicon: Lexicon, phone_set: Sequence[str], separator: str, size: int) -> DecodingNetwork:
    """Spell the model out word by word, for the `size` likeliest pairs of a class and a word; the rest back off."""
    terms, entries = lexicon.terms(), lexicon.entries(phone_set)
    sounds = {entry.term: entry.phones for entry in entries}
    for first, last in ((terms[a], terms[b]) for a, b in units.joins):
        terms.append(Term(first.text + separator + last.text, first.reading + last.reading))
        entries.append(Entry(terms[-1], sounds.setdefault(terms[-1], sounds[first] + sounds[last])))
    lexicon = Lexicon.build(entries, phone_set)
    numbers = {term: number for number, term in enumerate(lexicon.terms())}
    (bigram, unit_shares), renumber = units.model(), np.array([numbers[term] for term in terms])
    classes, shares = np.zeros(len(numbers), np.int64), np.zeros(len(numbers))
    classes[renumber], shares[renumber] = units.classes, unit_shares  # a join that was already a word takes its place

    members = np.lexsort((-shares, classes))
    starts = np.searchsorted(classes[members], np.arange(units.classes.max() + 2))
    leaders = members[np.minimum(starts[:-1], len(members) - 1)]
    singles, pairs = bigram.orders()
    histories, following = bigram.words[bigram.parents[pairs]], bigram.words[pairs]
    expected = np.bincount(units.classes[units.tokens], minlength=len(leaders))[histories] * np.exp(
        -bigram.costs[pairs]
    )
    keys = 2.0 * classes[members] - shares[members]  # ascending, so that one search counts a class's likely words
    for least in 2.0 ** np.arange(-8, 30, 0.25):
        listed = np.searchsorted(keys, 2.0 * following - np.minimum(least / expected, 1), "right") - starts[following]
        if listed.sum() <= size:
            break
    pair = np.repeat(np.arange(len(listed)), listed)
    words = members[starts[following[pair]] + np.arange(len(pair)) - (np.cumsum(listed) - listed)[pair]]
    parents = 1 + leaders[histories[pair]]
    order, word_costs = np.lexsort((words, parents)), -np.log(shares)
    unigram_costs = bigram.costs[singles][classes] + word_costs
    unigram_costs += np.log(np.exp(-unigram_costs).sum())
    ngram = kneser_ney.join_orders(
        [np.append(-1, np.zeros(len(numbers))), parents[order]],
        [np.append(0, np.arange(len(numbers))), words[order]],
        [np.append(0, unigram_costs), (bigram.costs[pairs][pair] + word_costs[words])[order]],
        [np.zeros(1 + len(numbers) + len(words))],
    )
    return DecodingNetwork(lexicon, mixing.normalized(replace(ngram, leaders=leaders[classes].astype(np.int32))))
