"""Scoring text with n-grams, mixing several into one, and pruning the result."""

from collections.abc import Sequence

import numpy as np

from hmnet._util.arrays import Doubles, Ints
from hmnet.lm.lexicon import SENTENCE_END, SENTENCE_START
from hmnet.lm.ngram import Ngram
from hmnet_training.lm.kneser_ney import join_orders, to_costs

_DOUBT = 0.5  # how much of its weight a model keeps after a word that it did not expect
_LEAST_WEIGHT = 0.03  # a source that the dev text does not need still has users who do


def token_costs(model: Ngram, tokens: Ints) -> Doubles:
    """Return the cost of every token but SENTENCE_START."""
    nodes = np.zeros(len(tokens), np.int32)
    for _ in model.orders():  # each pass lengthens the histories by one word
        costs, nodes = model.follow(np.where(tokens == SENTENCE_START, 0, np.roll(nodes, 1)), tokens)
    return costs.compress(tokens != SENTENCE_START)


def perplexity(model: Ngram, tokens: Ints) -> float:
    return float(np.exp(token_costs(model, tokens).mean()))


def best_weights(models: Sequence[Ngram], tokens: Ints) -> Doubles:
    """Return the mixture weights that make held-out text likeliest (EM)."""
    probabilities = np.exp(-np.array([token_costs(model, tokens) for model in models]))
    weights = np.full(len(models), 1 / len(models))
    for _ in range(50):
        weights = np.maximum(weights * (probabilities / (weights @ probabilities)).mean(axis=1), _LEAST_WEIGHT)
        weights /= weights.sum()
    return weights


def mix(models: Sequence[Ngram], weights: Sequence[float], vocabulary: int) -> Ngram:
    """Interpolate models over one vocabulary: exactly for every n-gram that any of them has, by back-off elsewhere.

    After each history, a model's weight also follows how likely it found that history (Bayesian interpolation).
    """
    beliefs = np.array(weights)[:, None]  # (models, histories)
    places = [np.zeros(len(model.words), np.int64) for model in models]  # of each node, within the union's order
    reached = [np.zeros(1, np.int32) for _ in models]  # each model's node after each of the union's histories
    parents, words, costs = [np.full(1, -1)], [np.zeros(1)], [np.zeros(1)]
    first_history = 0
    for order in range(max(len(model.orders()) for model in models)):
        nodes = [(model.orders()[order:] or [slice(0)])[0] for model in models]
        keys = [p[m.parents[n]] * vocabulary + m.words[n] for m, p, n in zip(models, places, nodes, strict=True)]
        union = np.unique(np.concatenate(keys))
        histories, following = np.divmod(union, vocabulary)
        before, beliefs = beliefs[:, histories], np.empty((len(models), len(union)))
        for number, model in enumerate(models):
            places[number][nodes[number]] = np.searchsorted(union, keys[number])
            own_costs, reached[number] = model.follow(reached[number][histories], following)
            beliefs[number] = before[number] * np.exp(-own_costs)
        probabilities = beliefs.sum(axis=0)
        beliefs = (1 - _DOUBT) * beliefs / probabilities + _DOUBT * before
        beliefs[:, following == SENTENCE_START] = before[:, following == SENTENCE_START]
        first_history, first_parent = first_history + len(words[-1]), first_history
        parents.append(histories + first_parent)
        words.append(following)
        costs.append(to_costs(probabilities))
    return normalized(join_orders(parents, words, costs, [np.zeros(len(order)) for order in words]))


def normalized(model: Ngram) -> Ngram:
    """Set the back-off weights, in place, so that the probabilities after each history add up to 1."""
    for nodes in model.orders()[1:]:
        spare, spare_below, _ = _spare_mass(model, nodes)
        histories = np.unique(model.parents[nodes])
        model.backoffs[histories] = np.log(spare_below / spare)[histories]
    return model


def prune(model: Ngram, size: int) -> Ngram:
    """Keep the unigrams, and the `size` longer n-grams whose loss would change the model most (Stolcke, 1998)."""
    orders = model.orders()
    if len(model.words) - orders[0].stop <= size:
        return model
    joint = np.exp(-model.costs.astype(np.float64))
    joint[model.words == SENTENCE_START] = np.exp(-token_costs(model, np.array([SENTENCE_END], np.int32))[0])
    worth = np.full(len(joint), np.inf)
    for nodes in orders[1:]:
        parents, own = model.parents[nodes], joint[nodes].copy()
        spare, spare_below, below = _spare_mass(model, nodes)
        weight_after = np.log((spare[parents] + own) / (spare_below[parents] + below))
        change = own * (np.log(below / own) + weight_after) + spare[parents] * (weight_after + model.backoffs[parents])
        worth[nodes] = -joint[parents] * change
        joint[nodes] *= joint[parents]
    for nodes in reversed(orders[2:]):  # a history lasts as long as anything that extends it
        np.maximum.at(worth, model.parents[nodes], worth[nodes])
    kept = worth > np.partition(worth[orders[0].stop :], -size - 1)[-size - 1]
    parents = np.append(-1, (np.cumsum(kept) - 1)[model.parents[kept][1:]])
    return normalized(join_orders([parents], [model.words[kept]], [model.costs[kept]], [np.zeros(len(parents))]))


def _spare_mass(model: Ngram, nodes: slice) -> tuple[Doubles, Doubles, Doubles]:
    """Return each history's mass for unlisted words, its suffix's mass for those, and its suffix's for each listed."""
    parents = model.parents[nodes]
    below = np.exp(-model.follow(model.suffixes[parents], model.words[nodes])[0])
    spare = 1 - np.bincount(parents, np.exp(-model.costs[nodes].astype(np.float64)), nodes.start)
    return np.maximum(spare, 1e-6), np.maximum(1 - np.bincount(parents, below, nodes.start), 1e-6), below
