"""How far to trust a word, and how well a path fits the sound."""

import math
from collections.abc import Sequence

from hmnet.search.lattice import Step

_SUREST = 0.999  # a thin lattice gives a posterior of 1


def evidence(step: Step, posterior: float) -> tuple[float, float, float, float, float]:
    """Return what a model's logistic weights multiply: 1, log-odds, acoustic cost, language cost and length."""
    posterior, phones = min(max(posterior, 1 - _SUREST), _SUREST), len(step.costs)
    return 1, math.log(posterior / (1 - posterior)), sum(step.costs) / phones, step.language_cost, math.log(phones)


def confidence(weights: Sequence[float], features: Sequence[float]) -> float:
    return 0.5 + 0.5 * math.tanh(0.5 * sum(w * f for w, f in zip(weights, features, strict=True)))


def misfit(steps: Sequence[Step]) -> float:
    """Return the acoustic cost per phone of a path, pauses included, so that speech passed off as a pause counts."""
    return sum(sum(step.costs) for step in steps) / max(sum(len(step.costs) for step in steps), 1)
