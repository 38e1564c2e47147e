"""The two kinds of split in ML-SSS (Ostendorf and Singer, 1997), and the log-likelihood that each would gain.

A tally holds a state's sufficient statistics, as a row of [sum x, sum x**2, count, stays, steps, skips].
`floor` is always the least variance in each dimension, shaped (dimension,).
"""

import math

import numpy as np

from hmnet._util.arrays import Doubles, Flags, Floats, Ints
from hmnet._util.jit import kernel, vector_kernel

TALLY_TAIL = 4  # columns after the sums
COUNT, STAYS, STEPS, SKIPS = range(-TALLY_TAIL, 0)  # so tally[:STAYS] are moments, and tally[STAYS:] are moves
_SWEEPS = 10
_MIDDLE_PULL = 50.0  # nats for each half frame from a visit's middle


@kernel
def likelihood(tally: Doubles, floor: Doubles) -> float:
    """Return the log-likelihood of a tally's frames and moves under the one state that fits them best."""
    size = len(floor)
    count = tally[COUNT]
    total = 0.0
    if count <= 0:
        return total
    for n in range(size):
        variance = tally[size + n] / count - (tally[n] / count) ** 2
        floored = max(variance, floor[n])
        total -= 0.5 * count * (math.log(2 * math.pi * floored) + variance / floored)
    moves = tally[STAYS] + tally[STEPS] + tally[SKIPS]
    for made in tally[STAYS:]:
        if made > 0:
            total += made * math.log(made / moves)
    return total


@kernel
def contextual_split(tallies: Doubles, floor: Doubles, least_frames: float) -> tuple[float, Flags]:
    """Divide context phones, one tally each, in two; return the gain and which go to the second child.

    Chou's method finds a local optimum. So it starts from each phone in turn, and the best division is then polished
    by moving one phone at a time.
    """
    phones = len(tallies)
    whole = _pooled(tallies, np.ones(phones, np.bool_))
    best_fit = -np.inf
    best = np.zeros(phones, np.bool_)
    for seed in range(phones):
        second = _chou_partition(tallies, seed, whole, floor)
        fit = _divided_likelihood(_pooled(tallies, second), whole, floor, least_frames)
        if fit > best_fit:
            best_fit = fit
            best = second

    improved = True
    while improved:
        improved = False
        for phone in range(phones):
            best[phone] = not best[phone]
            fit = _divided_likelihood(_pooled(tallies, best), whole, floor, least_frames)
            if fit > best_fit:
                best_fit = fit
                improved = True
            else:
                best[phone] = not best[phone]
    return best_fit - likelihood(whole, floor), best


@kernel
def _chou_partition(tallies: Doubles, seed: int, whole: Doubles, floor: Doubles) -> Flags:
    """Run two-means by likelihood, from the seed phone against the one least like it; flag the seed's side."""
    phones = len(tallies)
    preference = _terms(tallies[seed], floor) - _terms(whole, floor)
    likeness = np.empty(phones)  # nats per frame
    for phone in range(phones):
        likeness[phone] = _dot(tallies[phone], preference) / tallies[phone, COUNT]
    part = tallies[seed].copy()
    rest = tallies[likeness.argmin()].copy()

    second = np.zeros(phones, np.bool_)
    for _ in range(_SWEEPS):
        preference = _terms(part, floor) - _terms(rest, floor)
        changed = False
        for phone in range(phones):
            side = _dot(tallies[phone], preference) > 0
            if side != second[phone]:
                second[phone] = side
                changed = True
        if not changed:
            break
        part = _pooled(tallies, second)
        rest = whole - part
    return second


def division_gain(tallies: Doubles, second: Flags, floor: Doubles, least_frames: float) -> float:
    whole = tallies.sum(axis=0)
    return _divided_likelihood(_pooled(tallies, second), whole, floor, least_frames) - likelihood(whole, floor)


@kernel
def _pooled(tallies: Doubles, chosen: Flags) -> Doubles:
    total = np.zeros(tallies.shape[1])
    for phone in range(len(tallies)):
        if chosen[phone]:
            total += tallies[phone]
    return total


@kernel
def _divided_likelihood(part: Doubles, whole: Doubles, floor: Doubles, least_frames: float) -> float:
    """Return the log-likelihood of a part and the rest, each under its own state, if both have frames enough."""
    if min(part[COUNT], whole[COUNT] - part[COUNT]) < least_frames:
        return -np.inf
    return likelihood(part, floor) + likelihood(whole - part, floor)


@kernel
def _terms(tally: Doubles, floor: Doubles) -> Doubles:
    """Return the row whose product with moments is their log-likelihood under the tally's Gaussian."""
    size = len(floor)
    terms = np.zeros(2 * size + 1)
    count = max(tally[COUNT], 1e-10)
    for n in range(size):
        mean = tally[n] / count
        variance = max(tally[size + n] / count - mean * mean, floor[n])
        terms[n] = mean / variance
        terms[size + n] = -0.5 / variance
        terms[2 * size] -= 0.5 * (math.log(variance) + mean * mean / variance)
    return terms


@vector_kernel
def _dot(row: Floats | Doubles, terms: Doubles) -> float:
    total = 0.0
    for n in range(len(terms)):
        total += row[n] * terms[n]
    return total


@kernel
def temporal_pass(
    expanded: Floats,  # (frames, 2 * dimension + 1)
    visits: Ints,  # (visits, 3): the start, stop and state of a run of two frames or more
    weights: Floats,  # (visits,)
    pairs: Doubles,  # (states, 2, tally width): the estimate so far
    floor: Doubles,
    out: Doubles,  # shaped like `pairs`, and added to
    entropies: Doubles,  # (states,), in nats, and added to
) -> None:
    """Run one EM pass for replacing each state by two in a row.

    A visit has one change point. Where `pairs` is still empty, it is in the middle. The entropy of the change points
    belongs to the gain, which then bounds the true one.
    """
    contrasts = _contrasts(pairs, floor)
    odds = np.empty(len(expanded))  # of the first state's ending with each frame
    for visit in range(len(visits)):
        start, stop, state = visits[visit]
        log_ratio = 0.0
        peak = -np.inf
        for frame in range(start, stop - 1):
            if pairs[state, 0, COUNT] > 0:
                log_ratio += _dot(expanded[frame], contrasts[state])
                odds[frame] = log_ratio
            else:
                odds[frame] = -_MIDDLE_PULL * abs(2 * frame + 2 - start - stop)
            peak = max(peak, odds[frame])
        total = 0.0
        for frame in range(start, stop - 1):
            odds[frame] = math.exp(odds[frame] - peak)
            total += odds[frame]

        weight = weights[visit]
        in_first = 1.0  # the posterior of the first state
        first_frames = 0.0
        for frame in range(start, stop):
            for n in range(expanded.shape[1]):
                out[state, 0, n] += weight * in_first * expanded[frame, n]
                out[state, 1, n] += weight * (1 - in_first) * expanded[frame, n]
            first_frames += in_first
            change = odds[frame] / total if frame < stop - 1 else 0.0
            if change > 1e-9:
                entropies[state] -= weight * change * math.log(change)
            in_first = max(in_first - change, 0.0)
        out[state, 0, STAYS] += weight * (first_frames - 1)
        out[state, 1, STAYS] += weight * (stop - start - first_frames - 1)
        out[state, 0, STEPS] += weight
        out[state, 1, STEPS] += weight


@kernel
def _contrasts(pairs: Doubles, floor: Doubles) -> Doubles:
    """Return, for each pair, the row that gives a frame's log-odds of staying in its first state, not its second."""
    contrasts = np.zeros((len(pairs), 2 * len(floor) + 1))
    for state in range(len(pairs)):
        if pairs[state, 0, COUNT] > 0:
            contrasts[state] = _terms(pairs[state, 0], floor) - _terms(pairs[state, 1], floor)
            staying = (pairs[state, :, STAYS] + 0.1) / (pairs[state, :, COUNT] + 0.2)
            contrasts[state, -1] += math.log(staying[0] / staying[1])
    return contrasts


def temporal_gain(pair: Doubles, entropy: float, floor: Doubles) -> float:
    first, second = pair
    whole = first + second
    whole[STAYS] += first[STEPS]  # a step between the two was a stay in the one
    whole[STEPS] -= first[STEPS]
    return likelihood(first, floor) + likelihood(second, floor) + entropy - likelihood(whole, floor)
