"""Scoring text with n-grams, mixing several into one, and pruning the result."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hmnet._util.arrays import Doubles, Ints
from hmnet.lm.lexicon import SENTENCE_END, SENTENCE_START
from hmnet.lm.ngram import Ngram
from hmnet_training.lm.kneser_ney import join_orders, to_costs

_PRIOR_SHARE = 0.5  # how much of its weight a model keeps after a word that it did not expect
_LEAST_WEIGHT = 0.03  # a source that the dev text does not need still has users who do
_EM_PASSES = 50
_LEAST_MASS = 1e-6  # rounding can leave a history less than nothing


class _BackoffMass(NamedTuple):
    """The probabilities from which one order's back-off weights follow."""

    spare: Doubles  # (histories,) what each history leaves for the words that it does not list
    spare_below: Doubles  # (histories,) what the history's suffix gives those words
    below: Doubles  # (n-grams,) what the suffix gives each listed word


def token_costs(model: Ngram, tokens: Ints) -> Doubles:
    """Return the cost of every token but SENTENCE_START."""
    nodes = np.zeros(len(tokens), np.int32)
    for _ in model.orders():  # each pass lengthens the histories by one word
        histories = np.where(tokens == SENTENCE_START, 0, np.roll(nodes, 1))
        costs, nodes = model.follow(histories, tokens)
    return costs.compress(tokens != SENTENCE_START)


def perplexity(model: Ngram, tokens: Ints) -> float:
    return float(np.exp(token_costs(model, tokens).mean()))


def best_weights(models: Sequence[Ngram], tokens: Ints) -> Doubles:
    """Return the mixture weights that make held-out text likeliest (EM). Without any text they are equal."""
    weights = np.full(len(models), 1 / len(models))
    if not len(tokens):
        return weights
    probabilities = np.exp(-np.array([token_costs(model, tokens) for model in models]))
    for _ in range(_EM_PASSES):
        weights = weights * (probabilities / (weights @ probabilities)).mean(axis=1)
        weights = np.maximum(weights, _LEAST_WEIGHT)
        weights /= weights.sum()
    return weights


class _Component:
    """One model of a mixture, followed through the union of all the models' n-grams, an order at a time."""

    def __init__(self, model: Ngram, weight: float) -> None:
        self._model = model
        self._places = np.zeros(len(model.words), np.int64)  # of each of its nodes, within the union's order
        self._nodes = np.zeros(1, np.int32)  # (histories,) where each history of the union leads in this model
        self._weights = np.array([weight])  # (histories,)

    def keys(self, order: int, term_count: int) -> Ints:
        """Return its n-grams of one order, each as a history of the union and a word in one number."""
        nodes = self._nodes_of(order)
        return np.asarray(self._places[self._model.parents[nodes]] * term_count + self._model.words[nodes])

    def extend(self, order: int, term_count: int, union: Ints, histories: Ints, words: Ints) -> Doubles:
        """Move on to the union's n-grams of one order, and return its weighted probability of each."""
        self._places[self._nodes_of(order)] = np.searchsorted(union, self.keys(order, term_count))
        costs, self._nodes = self._model.follow(self._nodes[histories], words)
        self._weights = self._weights[histories]
        return np.asarray(self._weights * np.exp(-costs))

    def reweigh(self, posteriors: Doubles, words: Ints) -> None:
        """Move its weight after each n-gram towards its share of that n-gram's probability."""
        moved = (1 - _PRIOR_SHARE) * posteriors + _PRIOR_SHARE * self._weights
        self._weights = np.where(words == SENTENCE_START, self._weights, moved)

    def _nodes_of(self, order: int) -> slice:
        orders = self._model.orders()
        return orders[order] if order < len(orders) else slice(0)


def mix(models: Sequence[Ngram], weights: Sequence[float], term_count: int) -> Ngram:
    """Interpolate models over one vocabulary: exactly for every n-gram that any of them has, by back-off elsewhere.

    After each history, a model's weight also follows how likely it found that history (Bayesian interpolation).
    """
    components = [_Component(model, weight) for model, weight in zip(models, weights, strict=True)]
    order_count = max(len(model.orders()) for model in models)
    parents = [np.full(1, -1)]
    words = [np.zeros(1)]
    costs = [np.zeros(1)]
    first_history = 0
    for order in range(order_count):
        union = _distinct(np.concatenate([component.keys(order, term_count) for component in components]))
        histories, following = np.divmod(union, term_count)
        shares = [component.extend(order, term_count, union, histories, following) for component in components]
        probabilities = sum(shares, np.zeros(len(union)))
        if order + 1 < order_count:
            for component, share in zip(components, shares, strict=True):
                component.reweigh(share / probabilities, following)
        parents.append(histories + first_history)
        first_history += len(words[-1])
        words.append(following)
        costs.append(to_costs(probabilities))
    backoffs = [np.zeros(len(order)) for order in words]
    return normalized(join_orders(parents, words, costs, backoffs))


def normalized(model: Ngram) -> Ngram:
    """Set the back-off weights, in place, so that the probabilities after each history add up to 1."""
    for nodes in model.orders()[1:]:
        mass = _backoff_mass(model, nodes)
        histories = _distinct(model.parents[nodes])
        model.backoffs[histories] = np.log(mass.spare_below / mass.spare)[histories]
    return model


def prune(model: Ngram, size: int) -> Ngram:
    """Keep the unigrams, and the `size` longer n-grams whose loss would change the model most (Stolcke, 1998)."""
    orders = model.orders()
    first_bigram = orders[0].stop
    if len(model.words) - first_bigram <= size:
        return model
    worth = _relative_entropies(model)
    for nodes in reversed(orders[2:]):  # a history lasts as long as anything that extends it
        np.maximum.at(worth, model.parents[nodes], worth[nodes])
    threshold = np.partition(worth[first_bigram:], -size - 1)[-size - 1]
    kept = worth > threshold
    new_numbers = np.cumsum(kept) - 1
    parents = np.append(-1, new_numbers[model.parents[kept][1:]])
    return normalized(join_orders([parents], [model.words[kept]], [model.costs[kept]], [np.zeros(len(parents))]))


def _relative_entropies(model: Ngram) -> Doubles:
    """Return how far the model would move, in nats, without each of its n-grams; infinitely far for unigrams."""
    joint = np.exp(-model.costs.astype(np.float64))  # becomes the probability of each n-gram as a whole
    [end_cost] = token_costs(model, np.array([SENTENCE_END], np.int32))
    joint[model.words == SENTENCE_START] = np.exp(-end_cost)  # sentences start as often as they end
    entropies = np.full(len(joint), np.inf)
    for nodes in model.orders()[1:]:
        parents = model.parents[nodes]
        own = joint[nodes].copy()
        spare, spare_below, below = _backoff_mass(model, nodes)
        log_backoff_after = np.log((spare[parents] + own) / (spare_below[parents] + below))
        own_change = own * (np.log(below / own) + log_backoff_after)
        unlisted_change = spare[parents] * (log_backoff_after + model.backoffs[parents])
        entropies[nodes] = -joint[parents] * (own_change + unlisted_change)
        joint[nodes] *= joint[parents]
    return entropies


def _backoff_mass(model: Ngram, nodes: slice) -> _BackoffMass:
    parents = model.parents[nodes]
    costs_below, _ = model.follow(model.suffixes[parents], model.words[nodes])
    below = np.exp(-costs_below)
    listed = np.exp(-model.costs[nodes].astype(np.float64))
    spare = 1 - np.bincount(parents, listed, nodes.start)
    spare_below = 1 - np.bincount(parents, below, nodes.start)
    return _BackoffMass(np.maximum(spare, _LEAST_MASS), np.maximum(spare_below, _LEAST_MASS), below)


def _distinct(values: Ints) -> Ints:
    """Like `np.unique`, which since NumPy 2.3 uses a hash table and takes far longer on millions of values."""
    ordered = np.sort(values)
    return ordered.compress(np.diff(ordered, prepend=-1) > 0)
