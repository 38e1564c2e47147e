"""What an evaluation shows beyond its totals: intervals, groups, confusions and likely causes."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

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
    """The outcomes of one speaker, gender or model."""

    name: str
    outcomes: Sequence[Outcome]

    @property
    def errors(self) -> Errors:
        return total(outcome.errors for outcome in self.outcomes)

    @property
    def interval(self) -> tuple[float, float]:
        return _bootstrap_interval([outcome.errors.total for outcome in self.outcomes], self.outcomes)


class Comparison(NamedTuple):
    """How two models differ on the same recordings."""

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
    gaps = np.array([one.errors.total - other.errors.total for one, other in zip(first, second, strict=True)])
    random = np.random.default_rng(0)
    permuted = np.array([gaps @ random.choice([-1, 1], len(gaps)) for _ in range(_RESAMPLINGS)])
    as_large = np.count_nonzero(abs(permuted) >= abs(gaps.sum()))
    return Comparison(
        difference=100 * gaps.sum() / max(Group("", first).errors.units, 1),
        interval=_bootstrap_interval(gaps.tolist(), first),
        p_value=float((as_large + 1) / (_RESAMPLINGS + 1)),
        better=int(np.count_nonzero(gaps < 0)),
        worse=int(np.count_nonzero(gaps > 0)),
    )


def confusions(outcomes: Sequence[Outcome]) -> Counter[Pair]:
    counts = Counter[Pair]()
    for outcome in outcomes:
        counts.update(
            (wanted, given) for wanted, given in align(outcome.reference, outcome.hypothesis) if wanted != given
        )
    return counts


def speaking_rate(phones: Sequence[Sequence[str]], outcomes: Sequence[Outcome], model: Model) -> float:
    """Return morae per second, or phones where the language has no morae. Pauses do not count."""
    timeless = [Phone(phone, 0, 0) for own in phones for phone in own]
    seconds = sum(word.end - word.start for outcome in outcomes for word in outcome.result.words)
    if not seconds or not timeless:
        return np.nan
    return len(model.writing.syllables(timeless) or timeless) / seconds


def unseen_triphones(phones: Sequence[Sequence[str]], model: Model) -> float:
    """Return the percentage of the triphones that training never met."""
    seen_table = model.hmnet.seen_triphones
    numbers = {phone: number for number, phone in enumerate(model.card.phones)}
    triphones: list[tuple[int, ...]] = []
    for utterance in phones:
        padded = [numbers.get(phone, -1) for phone in (PAUSE, *utterance, PAUSE)]
        triphones += zip(padded, padded[1:], padded[2:], strict=False)
    if seen_table is None or not triphones:
        return np.nan
    plain_numbers = np.array([numbers[plain(phone)] for phone in model.card.phones])
    seen = set(map(tuple, plain_numbers[np.argwhere(seen_table)].tolist()))
    unseen = [triphone for triphone in triphones if triphone not in seen]
    return 100 * len(unseen) / len(triphones)


def _bootstrap_interval(counts: Sequence[int], outcomes: Sequence[Outcome]) -> tuple[float, float]:
    """Return the middle 95% of the percentages that test sets drawn from these recordings would give."""
    random = np.random.default_rng(0)
    table = np.array([counts, [outcome.errors.units for outcome in outcomes]])  # (2, recordings)
    percentages = []
    for _ in range(_RESAMPLINGS):
        drawn = random.integers(len(counts), size=len(counts))
        errors, units = table[:, drawn].sum(axis=1)
        percentages.append(100 * errors / max(units, 1))
    low, high = np.percentile(percentages, [2.5, 97.5])
    return float(low), float(high)
