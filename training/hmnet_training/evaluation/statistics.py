"""What an evaluation shows beyond its totals: intervals, groups, confusions and likely causes."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from hmnet._util.arrays import Doubles
from hmnet.errors import InputError
from hmnet.lm.word_ends import plain
from hmnet.model.model import Model
from hmnet.results import Phone
from hmnet.text.terms import PAUSE
from hmnet_training.evaluation.evaluate import Outcome
from hmnet_training.evaluation.scoring import Errors, Pair, align
from hmnet_training.jobs import total

_RESAMPLINGS = 2000


class Group(NamedTuple):
    name: str
    outcomes: Sequence[Outcome]

    @property
    def errors(self) -> Errors:
        return total(outcome.errors for outcome in self.outcomes)

    @property
    def interval(self) -> tuple[float, float]:
        return _middle(_resampled([o.errors.total for o in self.outcomes], self.outcomes))


class Comparison(NamedTuple):
    difference: float  # the first model's error less the second's, in points
    interval: tuple[float, float]
    p_value: float
    better: int  # recordings on which the first has fewer errors
    worse: int


def grouped(outcomes: Sequence[Outcome], key: Callable[[Outcome], str]) -> list[Group]:
    groups: dict[str, list[Outcome]] = {}
    for outcome in outcomes:
        groups.setdefault(key(outcome) or "unknown", []).append(outcome)
    return [Group(*item) for item in sorted(groups.items())]


def compare(first: Sequence[Outcome], second: Sequence[Outcome]) -> Comparison:
    """A paired bootstrap for the interval, and a paired permutation test for the chance of so large a difference."""
    if [outcome.utterance.id for outcome in first] != [outcome.utterance.id for outcome in second]:
        raise InputError("the two models cannot be scored on the same recordings")
    gaps = np.array([a.errors.total - b.errors.total for a, b in zip(first, second, strict=True)])
    random = np.random.default_rng(0)
    as_large = sum(abs(gaps @ random.choice([-1, 1], len(gaps))) >= abs(gaps.sum()) for _ in range(_RESAMPLINGS))
    difference = 100 * gaps.sum() / max(Group("", first).errors.units, 1)
    interval, chance = _middle(_resampled(gaps.tolist(), first)), (as_large + 1) / (_RESAMPLINGS + 1)
    return Comparison(difference, interval, float(chance), int((gaps < 0).sum()), int((gaps > 0).sum()))


def confusions(outcomes: Sequence[Outcome]) -> Counter[Pair]:
    return Counter(pair for o in outcomes for pair in align(o.reference, o.hypothesis) if pair[0] != pair[1])


def speaking_rate(phones: Sequence[Sequence[str]], outcomes: Sequence[Outcome], model: Model) -> float:
    """Return morae per second, or phones where the language has no morae. Pauses do not count."""
    timeless = [Phone(phone, 0, 0) for own in phones for phone in own]
    seconds = sum(word.end - word.start for outcome in outcomes for word in outcome.result.words)
    return len(model.writing.syllables(timeless) or timeless) / seconds if seconds and timeless else np.nan


def unseen_triphones(phones: Sequence[Sequence[str]], model: Model) -> float:
    """Return the percentage of the triphones that training never met."""
    numbers, heard = {phone: number for number, phone in enumerate(model.card.phones)}, model.hmnet.heard
    padded = ([numbers.get(phone, -1) for phone in (PAUSE, *own, PAUSE)] for own in phones)
    triphones = [three for own in padded for three in zip(own, own[1:], own[2:], strict=False)]
    if heard is None or not triphones:
        return np.nan
    plain_numbers = np.array([numbers[plain(phone)] for phone in model.card.phones])
    met = set(map(tuple, plain_numbers[np.argwhere(heard)].tolist()))
    return 100 * sum(three not in met for three in triphones) / len(triphones)


def _resampled(counts: Sequence[int], outcomes: Sequence[Outcome]) -> Doubles:
    """Return the percentages that test sets of the same size, drawn from these recordings, would give."""
    random, table = np.random.default_rng(0), np.array([counts, [outcome.errors.units for outcome in outcomes]])
    sums = np.array([table[:, random.integers(len(counts), size=len(counts))].sum(axis=1) for _ in range(_RESAMPLINGS)])
    return np.asarray(100 * sums[:, 0] / np.maximum(sums[:, 1], 1))


def _middle(percentages: Doubles) -> tuple[float, float]:
    low, high = np.percentile(percentages, [2.5, 97.5])
    return float(low), float(high)
