"""Which Gaussians account for which frames, given the phone boundaries: the E-step of training and adaptation."""

import math
from typing import NamedTuple

import numpy as np

from hmnet._util.arrays import Doubles, Floats, Ints, Records, offsets_of
from hmnet._util.jit import bare_kernel, kernel, vector_kernel
from hmnet.acoustic.gmm.gaussian import Mixtures
from hmnet.acoustic.topology import MAX_PATH, SKIP, STAY, STEP, HMnet

# One phone of an alignment.
LABEL = np.dtype(
    [
        ("start", "i4"),
        ("stop", "i4"),
        ("weight", "f4"),
        *((name, "u1") for name in ("left", "centre", "right", "voice")),
    ],
    align=True,
)
SHARE = np.dtype([("frame", "i4"), ("label", "i4"), ("place", "i4"), ("gaussian", "i4"), ("weight", "f4")], align=True)
_LEAST_SHARE = 0.02
_SHARES_PER_FRAME = 8  # room, on average


class Occupancy(NamedTuple):
    shares: Records  # each Gaussian's posterior in each frame, times the label's weight; small ones are left out
    places: Ints  # each frame's likeliest place in its path, or -1 if its phone is too short for the path
    moves: Floats  # (labels, MAX_PATH, 3) expected counts of STAY, STEP and SKIP, weighted
    likelihoods: Doubles  # of each label, as a logarithm; 0 if it is too short


def label_states(hmnet: HMnet, labels: Records) -> Ints:
    """Return the path of each label, shaped (labels, MAX_PATH)."""
    states: Ints = hmnet.paths[hmnet.triphones[labels["left"], labels["centre"], labels["right"]]]
    return states


def occupancy(
    expanded: Floats, labels: Records, hmnet: HMnet, mixtures: Mixtures, *, viterbi: bool = False
) -> Occupancy:
    """Run forward-backward, or Viterbi, within each label. `expanded` has the rows [x, x**2, 1]."""
    found = Occupancy(
        np.empty(_SHARES_PER_FRAME * int((labels["stop"] - labels["start"]).sum()) + 64, SHARE),
        np.full(len(expanded), -1, np.int32),
        np.zeros((len(labels), MAX_PATH, 3), np.float32),
        np.zeros(len(labels)),
    )
    odds = np.exp(hmnet.transitions.astype(np.float64))
    count = _occupy(
        expanded, labels, label_states(hmnet, labels), odds, mixtures.terms, mixtures.offsets, viterbi, found
    )
    return found._replace(shares=found.shares[:count])


def label_frames(labels: Records) -> tuple[Ints, Ints]:
    """Return the frames that the labels cover, and the label of each."""
    lengths = labels["stop"] - labels["start"]
    owners = np.repeat(np.arange(len(labels), dtype=np.int32), lengths)
    return np.arange(len(owners), dtype=np.int32) + (labels["start"] - offsets_of(lengths)[:-1])[owners], owners


def state_occupancy(scores: Floats, labels: Records, hmnet: HMnet) -> tuple[Floats, Floats]:
    """Run forward-backward within each label on any scorer's output; return posteriors like it, and the moves."""
    posteriors, moves = np.zeros_like(scores), np.zeros((len(labels), MAX_PATH, 3), np.float32)
    odds = np.exp(hmnet.transitions.astype(np.float64))
    _occupy_states(scores, labels, label_states(hmnet, labels), odds, posteriors, moves)
    return posteriors, moves


@kernel
def _occupy_states(scores: Floats, labels: Records, paths: Ints, odds: Doubles, out: Floats, moves: Floats) -> None:
    for number in range(len(labels)):
        label, path = labels[number], paths[number, : (paths[number] >= 0).sum()]
        likelihoods, forward, backward = np.empty((3, label.stop - label.start, MAX_PATH))
        for frame in range(len(likelihoods)):
            own = scores[label.start + frame][path]
            likelihoods[frame, : len(path)] = np.exp(np.maximum(own - own.max(), -60))
        if _forward_backward(likelihoods, path, odds, False, forward, backward, moves[number]) > -np.inf:
            for frame in range(len(likelihoods)):
                for place in range(len(path)):
                    out[label.start + frame, path[place]] += label.weight * forward[frame, place]


def add_rows(totals: Doubles, targets: Ints, rows: Floats, sources: Ints, weights: Floats) -> None:
    """For every n, add weights[n] * rows[sources[n]] to totals[targets[n]]."""
    targets, sources = np.array(targets, np.int32), np.array(sources, np.int32)
    _add_rows(totals, targets, rows, sources, np.array(weights, np.float32))


@vector_kernel
def _add_rows(totals: Doubles, targets: Ints, rows: Floats, sources: Ints, weights: Floats) -> None:
    for n in range(len(targets)):
        target, source, weight = targets[n], sources[n], weights[n]
        for column in range(rows.shape[1]):
            totals[target, column] += weight * rows[source, column]


@kernel
def _occupy(
    expanded: Floats,
    labels: Records,
    paths: Ints,
    odds: Doubles,
    terms: Floats,
    offsets: Ints,
    viterbi: bool,
    out: Occupancy,
) -> int:
    longest, widest, count = 0, 0, 0
    for label in labels:
        longest = max(longest, label.stop - label.start)
    for state in range(len(offsets) - 1):
        widest = max(widest, offsets[state + 1] - offsets[state])
    densities = np.empty((longest, MAX_PATH, widest), np.float32)
    likelihoods, forward, backward = np.empty((3, longest, MAX_PATH))
    for number in range(len(labels)):
        label, path, length = labels[number], paths[number], 0
        while length < MAX_PATH and path[length] >= 0:
            length += 1
        frames = expanded[label.start : label.stop]
        scale = _densities(frames, path[:length], terms, offsets, densities, likelihoods)
        total = _forward_backward(
            likelihoods[: len(frames)], path[:length], odds, viterbi, forward, backward, out.moves[number]
        )
        if total == -np.inf:
            continue
        out.likelihoods[number] = scale + total
        for place in range(length):
            for move in range(3):
                out.moves[number, place, move] *= label.weight
        for frame in range(len(frames)):
            likeliest = 0
            for place in range(length):
                posterior = forward[frame, place]
                likeliest = place if posterior > forward[frame, likeliest] else likeliest
                for n in range(offsets[path[place] + 1] - offsets[path[place]] if posterior > _LEAST_SHARE else 0):
                    weight = posterior * densities[frame, place, n]
                    if weight > _LEAST_SHARE and count < len(out.shares):
                        share, count = out.shares[count], count + 1
                        share.frame, share.label, share.place = label.start + frame, number, place
                        share.gaussian, share.weight = offsets[path[place]] + n, weight * label.weight
            out.places[label.start + frame] = likeliest
    return count


@vector_kernel
def _densities(
    frames: Floats, states: Ints, terms: Floats, offsets: Ints, shares: Floats, likelihoods: Doubles
) -> float:
    """Fill in each Gaussian's share of its state, and the states' scaled likelihoods; return the scale's logarithm."""
    scale = 0.0
    for frame in range(len(frames)):
        best = -np.inf
        for place in range(len(states)):
            first, size = offsets[states[place]], offsets[states[place] + 1] - offsets[states[place]]
            peak, total = np.float32(-np.inf), np.float32(0)
            for n in range(size):
                term = np.float32(0)
                for column in range(frames.shape[1]):
                    term += terms[first + n, column] * frames[frame, column]
                shares[frame, place, n], peak = term, max(peak, term)
            for n in range(size):
                gap = shares[frame, place, n] - peak
                shares[frame, place, n] = 0 if gap < -7 else 1 if gap == 0 else math.exp(gap)
                total += shares[frame, place, n]
            for n in range(size):
                shares[frame, place, n] /= total
            likelihoods[frame, place] = peak + (math.log(total) if total > 1 else 0)
            best = max(best, likelihoods[frame, place])
        for place in range(len(states)):
            likelihoods[frame, place] = math.exp(max(likelihoods[frame, place] - best, -60))
        scale += best
    return scale


@bare_kernel
def _forward_backward(
    likelihoods: Doubles,
    states: Ints,
    odds: Doubles,
    viterbi: bool,
    posteriors: Doubles,
    backward: Doubles,
    moves: Floats,
) -> float:
    """Fill in the posteriors of the places and the counts of the moves; return the log-likelihood.

    Moves are numbered by the distance that they cover. `backward` includes the frame's own likelihood.
    """
    frames, length = len(likelihoods), len(states)
    total = 0.0
    for frame in range(frames - 1, -1, -1):
        scale = 0.0
        for place in range(length):
            onward = 0.0
            for move in (STAY, STEP, SKIP):
                term = odds[states[place], move] * _beyond(backward, frames, length, frame + 1, place + move)
                onward = max(onward, term) if viterbi else onward + term
            backward[frame, place] = onward * likelihoods[frame, place]
            scale = max(scale, backward[frame, place])
        for place in range(length):
            backward[frame, place] /= scale
            posteriors[frame, place] = 0
        total += math.log(scale)
    if frames == 0 or backward[0, 0] == 0:
        return -np.inf
    posteriors[0, 0] = 1
    for frame in range(frames):
        for place in range(length):
            if posteriors[frame, place] > 1e-8:
                stay = odds[states[place], STAY] * _beyond(backward, frames, length, frame + 1, place)
                step = odds[states[place], STEP] * _beyond(backward, frames, length, frame + 1, place + STEP)
                skip = odds[states[place], SKIP] * _beyond(backward, frames, length, frame + 1, place + SKIP)
                if viterbi:
                    stay, step, skip = (
                        (1.0, 0.0, 0.0) if stay >= max(step, skip) else (0.0, 1.0 * (step >= skip), 1.0 * (step < skip))
                    )
                for move, term in enumerate((stay, step, skip)):
                    flow = posteriors[frame, place] * term / (stay + step + skip)
                    moves[place, move] += flow
                    if frame + 1 < frames and place + move < length:
                        posteriors[frame + 1, place + move] += flow
    return total + math.log(backward[0, 0])


@bare_kernel
def _beyond(backward: Doubles, frames: int, length: int, frame: int, place: int) -> float:
    if frame == frames:
        return 1.0 if place == length else 0.0
    return backward[frame, place] if place < length else 0.0
