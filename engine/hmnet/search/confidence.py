"""How far to trust a word, and how well a path fits the sound."""

import math
from collections.abc import Sequence
from operator import mul
from typing import NamedTuple

from hmnet.search.lattice import NO_WORD, Step

_SUREST = 0.999  # a thin lattice gives a posterior of 1
TYPICAL_PHONE = 0.08  # seconds


class Evidence(NamedTuple):
    """The features of a word that a model's logistic weights multiply."""

    bias: float
    log_odds: float  # of its posterior in the lattice
    acoustic_cost: float  # per phone
    lm_cost: float
    log_phones: float


def evidence(step: Step, posterior: float) -> Evidence:
    posterior = min(max(posterior, 1 - _SUREST), _SUREST)
    log_odds = math.log(posterior / (1 - posterior))
    phones = len(step.costs)
    return Evidence(1, log_odds, sum(step.costs) / phones, step.lm_cost, math.log(phones))


def confidence(weights: Sequence[float], features: Sequence[float]) -> float:
    logit = sum(map(mul, weights, features))
    return 0.5 + 0.5 * math.tanh(0.5 * logit)  # the logistic function, in a form that cannot overflow


def cost_per_phone(steps: Sequence[Step]) -> float:
    """Return the acoustic cost per phone. Pauses count as far as they fit worse than the speech: they may hide some."""
    words = [step for step in steps if step.label != NO_WORD]
    pauses = [step for step in steps if step.label == NO_WORD]
    frames = sum(word.frames[-1] - word.frames[0] for word in words)
    if not frames:
        return 0
    cost = sum(sum(word.costs) for word in words)
    excesses = [pause.costs[0] - cost / frames * (pause.frames[1] - pause.frames[0]) for pause in pauses]
    hidden_cost = sum(excess for excess in excesses if excess > 0)
    return (cost + hidden_cost) / sum(len(word.costs) for word in words)


def goodness(cost: float, seconds: float, rejection_threshold: float) -> float:
    """Rate a phone from 0 to 1 by its acoustic cost. A long phone is not marked down for its length."""
    relative_length = max(seconds / TYPICAL_PHONE, 1)
    return math.exp(-0.5 * (cost / relative_length / rejection_threshold) ** 2)
