"""Criteria for splitting states that ML-SSS is compared with: decision trees, and the original SSS."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from hmnet._util.arrays import Doubles, Flags
from hmnet_training.gaussian.codebooks import start_mixtures
from hmnet_training.gaussian.criteria import Contexts, Criterion
from hmnet_training.gaussian.estimation import baum_welch, mean_and_variance
from hmnet_training.gaussian.features import Shard
from hmnet_training.gaussian.model import GaussianModel
from hmnet_training.gaussian.splits import TALLY_TAIL


class DecisionTree(Criterion):
    """Only fixed questions may be asked. They are the clusters of phones that sound alike, so any language has them."""

    def __init__(self, distances: Doubles) -> None:
        clusters = [[phone] for phone in range(len(distances))]
        self.questions = list(np.eye(len(distances), dtype=bool))
        while len(clusters) > 2:
            first, second = min(combinations(clusters, 2), key=lambda pair: distances[np.ix_(*pair)].mean())
            clusters = [cluster for cluster in clusters if cluster not in (first, second)] + [first + second]
            self.questions.append(np.isin(range(len(distances)), clusters[-1]))

    def divide(self, state: int, contexts: Contexts) -> tuple[float, Flags]:
        gains = [contexts.gain(question[contexts.phones]) for question in self.questions]
        return max(gains), self.questions[int(np.argmax(gains))]


class OriginalSss(Criterion):
    """Takami and Sagayama (1992): the widest state is split, into the two Gaussians of its mixture."""

    def __init__(self, shards: Sequence[Shard], model: GaussianModel) -> None:
        self._pairs = baum_welch(shards, start_mixtures(shards, model, 2, 0, 2, 0), 1, 0).mixtures

    def divide(self, state: int, contexts: Contexts) -> tuple[float, Flags]:
        terms = self._pairs.terms[self._pairs.states == state]
        if len(terms) < 2:
            return -np.inf, np.zeros(len(contexts.nearest), bool)
        preferences = contexts.tallies[:, : terms.shape[1]] @ (terms[1] - terms[0]) / contexts.tallies[:, -TALLY_TAIL]
        # A mixture often divides voices, not contexts. If every context prefers one Gaussian, the median divides them.
        threshold = 0 if preferences.min() < 0 < preferences.max() else np.median(preferences)
        second = preferences > threshold
        return contexts.gain(second), second[contexts.nearest]

    def urgency(self, tally: Doubles, gain: float, floor: Doubles) -> float:
        return float(tally[-TALLY_TAIL] * (mean_and_variance(tally[:-3])[1] / floor).sum())
