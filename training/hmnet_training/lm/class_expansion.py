"""Writing a bigram of classes out word by word, as the search needs it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hmnet._util.arrays import Doubles, Records, offsets_of
from hmnet.lm.ngram import Ngram
from hmnet_training.lm import kneser_ney, mixing

_THRESHOLDS = 2.0 ** np.arange(-8, 30, 0.25)  # expected counts, from which a pair of a class and a word is listed


class ClassBigram(NamedTuple):
    """P(word | history) is P(its class | the history's class) times the word's share of its class."""

    bigram: Ngram  # over classes
    classes: Records  # (terms,)
    shares: Doubles  # (terms,)
    class_counts: Records  # (classes,) in the training text


def expand(model: ClassBigram, size: int) -> Ngram:
    """List the `size` likeliest pairs of a class and a word; the rest back off."""
    bigram, classes, shares, class_counts = model
    members = np.lexsort((-shares, classes))  # by class, and the likeliest first
    starts = np.searchsorted(classes[members], np.arange(len(class_counts) + 1))
    leaders = members[np.minimum(starts[:-1], len(members) - 1)]
    singles, pairs = bigram.orders()
    histories = bigram.words[bigram.parents[pairs]]
    following = bigram.words[pairs]

    expected = class_counts[histories] * np.exp(-bigram.costs[pairs])
    keys = 2.0 * classes[members] - shares[members]  # ascending, so that one search counts a class's likely words
    for threshold in _THRESHOLDS:
        least_shares = np.minimum(threshold / expected, 1)
        listed = np.searchsorted(keys, 2.0 * following - least_shares, "right") - starts[following]
        if listed.sum() <= size:
            break

    pair = np.repeat(np.arange(len(listed)), listed)  # of classes, for each bigram of words
    ranks = np.arange(len(pair)) - offsets_of(listed)[pair]
    words = members[starts[following[pair]] + ranks]
    parents = 1 + leaders[histories[pair]]
    word_costs = -np.log(shares)
    bigram_costs = bigram.costs[pairs][pair] + word_costs[words]
    unigram_costs = bigram.costs[singles][classes] + word_costs
    unigram_costs += np.log(np.exp(-unigram_costs).sum())

    order = np.lexsort((words, parents))
    term_count = len(classes)
    ngram = kneser_ney.join_orders(
        [np.append(-1, np.zeros(term_count)), parents[order]],
        [np.append(0, np.arange(term_count)), words[order]],
        [np.append(0, unigram_costs), bigram_costs[order]],
        [np.zeros(1 + term_count + len(words))],
    )
    return mixing.normalized(replace(ngram, leaders=leaders[classes].astype(np.int32)))
