"""How far to trust a word, and how well a path fits the sound."""

import math
from collections.abc import Sequence
from operator import mul

from hmnet.search.lattice import NO_WORD, Step

_SUREST = 0.999  # a thin lattice gives a posterior of 1
_TYPICAL_PHONE = 0.08  # seconds


def evidence(step: Step, posterior: float) -> tuple[float, float, float, float, float]:
    """Return what a model's logistic weights multiply: 1, log-odds, acoustic cost, language cost and length."""
    posterior, phones = min(max(posterior, 1 - _SUREST), _SUREST), len(step.costs)
    return 1, math.log(posterior / (1 - posterior)), sum(step.costs) / phones, step.language_cost, math.log(phones)


def confidence(weights: Sequence[float], features: Sequence[float]) -> float:
    return 0.5 + 0.5 * math.tanh(0.5 * sum(map(mul, weights, features)))


def cost_per_phone(steps: Sequence[Step]) -> float:
    """Return the acoustic cost per phone. Pauses count as far as they fit worse than the speech: they may hide some."""
    spoken = [step for step in steps if step.label != NO_WORD]
    cost, frames = sum(sum(step.costs) for step in spoken), sum(step.frames[-1] - step.frames[0] for step in spoken)
    if not frames:
        return 0
    hidden = (
        step.costs[0] - cost / frames * (step.frames[1] - step.frames[0]) for step in steps if step.label == NO_WORD
    )
    return (cost + sum(max(excess, 0) for excess in hidden)) / sum(len(step.costs) for step in spoken)


def goodness(cost: float, seconds: float, misfit_limit: float) -> float:
    """Rate a phone from 0 to 1 by its acoustic cost. A long phone is not marked down for its length."""
    return math.exp(-0.5 * (cost / max(seconds / _TYPICAL_PHONE, 1) / misfit_limit) ** 2)
