"""The two kinds of split in ML-SSS (Ostendorf and Singer, 1997), and what each would gain.

A tally is a row of [sum x, sum x**2, count, stays, steps, skips].
"""

import math

import numpy as np

from hmnet._util.arrays import Doubles, Flags, Floats, Ints
from hmnet._util.jit import kernel, vector_kernel

TALLY_TAIL = 4  # the count and the moves
_SWEEPS = 10


@kernel
def likelihood(tally: Doubles, floor: Doubles) -> float:
    """Return the log-likelihood of a tally's frames and moves under the one state that fits them best."""
    size = len(floor)
    count, total = tally[2 * size], 0.0
    if count <= 0:
        return total
    for n in range(size):
        variance = tally[size + n] / count - (tally[n] / count) ** 2
        floored = max(variance, floor[n])
        total -= 0.5 * count * (math.log(2 * math.pi * floored) + variance / floored)
    moves = tally[-3] + tally[-2] + tally[-1]
    for made in tally[-3:]:
        total += made * math.log(made / moves) if made > 0 else 0
    return total


@kernel
def contextual_split(tallies: Doubles, floor: Doubles, least_frames: float) -> tuple[float, Flags]:
    """Divide context phones, one tally each, in two by Chou's method; return the gain and who goes to the second.

    The method finds a local optimum. So it starts from each phone against its opposite, and the best division is then
    polished by moving one phone at a time.
    """
    phones, whole = len(tallies), _pooled(tallies, np.ones(len(tallies), np.bool_))
    best_fit, best = -np.inf, np.zeros(phones, np.bool_)
    for seed in range(phones):
        preference = _terms(tallies[seed], floor) - _terms(whole, floor)
        leanings = np.empty(phones)
        for phone in range(phones):
            leanings[phone] = _dot(tallies[phone], preference) / tallies[phone, -TALLY_TAIL]
        part, rest, second = tallies[seed].copy(), tallies[leanings.argmin()].copy(), np.zeros(phones, np.bool_)
        for _ in range(_SWEEPS):
            preference, changed = _terms(part, floor) - _terms(rest, floor), False
            for phone in range(phones):
                side = _dot(tallies[phone], preference) > 0
                changed, second[phone] = changed or side != second[phone], side
            part = _pooled(tallies, second)
            rest = whole - part
            if not changed:
                break
        fit = _divided(part, whole, floor, least_frames)
        if fit > best_fit:
            best_fit, best = fit, second
    improved = True
    while improved:
        improved = False
        for phone in range(phones):
            best[phone] = not best[phone]
            fit = _divided(_pooled(tallies, best), whole, floor, least_frames)
            if fit > best_fit:
                best_fit, improved = fit, True
            else:
                best[phone] = not best[phone]
    return best_fit - likelihood(whole, floor), best


def division_gain(tallies: Doubles, second: Flags, floor: Doubles, least_frames: float) -> float:
    whole = tallies.sum(axis=0)
    return _divided(_pooled(tallies, second), whole, floor, least_frames) - likelihood(whole, floor)


@kernel
def _pooled(tallies: Doubles, chosen: Flags) -> Doubles:
    total = np.zeros(tallies.shape[1])
    for phone in range(len(tallies)):
        if chosen[phone]:
            total += tallies[phone]
    return total


@kernel
def _divided(part: Doubles, whole: Doubles, floor: Doubles, least_frames: float) -> float:
    """Return the log-likelihood of a part and the rest, each under its own state, if both have frames enough."""
    if min(part[-TALLY_TAIL], whole[-TALLY_TAIL] - part[-TALLY_TAIL]) < least_frames:
        return -np.inf
    return likelihood(part, floor) + likelihood(whole - part, floor)


@kernel
def _terms(tally: Doubles, floor: Doubles) -> Doubles:
    """Return the row whose product with moments is their log-likelihood under the tally's Gaussian."""
    size = len(floor)
    terms, count = np.zeros(2 * size + 1), max(tally[2 * size], 1e-10)
    for n in range(size):
        mean = tally[n] / count
        variance = max(tally[size + n] / count - mean * mean, floor[n])
        terms[n], terms[size + n] = mean / variance, -0.5 / variance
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
    expanded: Floats, visits: Ints, weights: Floats, pairs: Doubles, floor: Doubles, out: Doubles, entropies: Doubles
) -> None:
    """Run one EM pass for replacing each state by two in a row, adding to the pairs of tallies in `out`.

    A visit is (start, stop, state), two frames or more, and has one change point. Where `pairs` is still empty, the
    change is in the middle. The entropy of the change points belongs to the gain, which then bounds the true one.
    """
    size = len(floor)
    contrasts = np.zeros((len(pairs), 2 * size + 1))
    for state in range(len(pairs)):
        if pairs[state, 0, 2 * size] > 0:
            contrasts[state] = _terms(pairs[state, 0], floor) - _terms(pairs[state, 1], floor)
            stays = (pairs[state, :, -3] + 0.1) / (pairs[state, :, 2 * size] + 0.2)
            contrasts[state, -1] += math.log(stays[0] / stays[1])
    odds = np.empty(len(expanded))  # of the first state's ending with each frame
    for number in range(len(visits)):
        start, stop, state = visits[number]
        running, peak, total = 0.0, -np.inf, 0.0
        for frame in range(start, stop - 1):
            running += _dot(expanded[frame], contrasts[state])
            odds[frame] = running if pairs[state, 0, 2 * size] > 0 else -50.0 * abs(2 * frame + 2 - start - stop)
            peak = max(peak, odds[frame])
        for frame in range(start, stop - 1):
            odds[frame] = math.exp(odds[frame] - peak)
            total += odds[frame]
        weight, in_first, first_frames = weights[number], 1.0, 0.0
        for frame in range(start, stop):
            for n in range(2 * size + 1):
                out[state, 0, n] += weight * in_first * expanded[frame, n]
                out[state, 1, n] += weight * (1 - in_first) * expanded[frame, n]
            first_frames += in_first
            change = odds[frame] / total if frame < stop - 1 else 0.0
            entropies[state] -= weight * change * math.log(change) if change > 1e-9 else 0
            in_first = max(in_first - change, 0.0)
        out[state, 0, -3] += weight * (first_frames - 1)
        out[state, 1, -3] += weight * (stop - start - first_frames - 1)
        out[state, 0, -2] += weight
        out[state, 1, -2] += weight


def temporal_gain(pair: Doubles, entropy: float, floor: Doubles) -> float:
    whole = pair.sum(axis=0)
    whole[-3:-1] += [pair[0, -2], -pair[0, -2]]  # a step between the two was a stay in the one
    return likelihood(pair[0], floor) + likelihood(pair[1], floor) + entropy - likelihood(whole, floor)
