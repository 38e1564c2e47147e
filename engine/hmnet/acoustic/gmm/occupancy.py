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
        ("start", "i4"),  # frame
        ("stop", "i4"),
        ("weight", "f4"),  # in the statistics
        ("left", "u1"),  # phone
        ("centre", "u1"),
        ("right", "u1"),
        ("voice", "u1"),
    ],
    align=True,
)
# The posterior of one Gaussian in one frame. A place is a position in a phone's path.
SHARE = np.dtype([("frame", "i4"), ("label", "i4"), ("place", "i4"), ("gaussian", "i4"), ("weight", "f4")], align=True)
_LEAST_SHARE = 0.02
_SHARES_PER_FRAME = 8  # room, on average
_SPARE_SHARES = 64
_STATE_FLOOR = -60  # nats below a frame's best state, so that no path underflows
_GAUSSIAN_BEAM = 7  # nats below a state's best Gaussian, beyond which one counts for nothing


class Occupancy(NamedTuple):
    """The result of the E-step."""

    shares: Records  # each Gaussian's posterior in each frame, times the label's weight; small ones are left out
    places: Ints  # (frames,) the likeliest place in the path, or -1 if the phone is too short for its path
    moves: Floats  # (labels, MAX_PATH, 3) expected counts of STAY, STEP and SKIP, weighted
    likelihoods: Doubles  # (labels,) in nats; 0 if the label is too short


def label_states(hmnet: HMnet, labels: Records) -> Ints:
    """Return the path of each label, shaped (labels, MAX_PATH)."""
    states: Ints = hmnet.paths[hmnet.triphones[labels["left"], labels["centre"], labels["right"]]]
    return states


def occupancy(
    expanded: Floats, labels: Records, hmnet: HMnet, mixtures: Mixtures, *, viterbi: bool = False
) -> Occupancy:
    """Run forward-backward, or Viterbi, within each label. `expanded` has the rows [x, x**2, 1]."""
    frame_count = int((labels["stop"] - labels["start"]).sum())
    found = Occupancy(
        shares=np.empty(_SHARES_PER_FRAME * frame_count + _SPARE_SHARES, SHARE),
        places=np.full(len(expanded), -1, np.int32),
        moves=np.zeros((len(labels), MAX_PATH, 3), np.float32),
        likelihoods=np.zeros(len(labels)),
    )
    paths = label_states(hmnet, labels)
    transitions = np.exp(hmnet.transitions.astype(np.float64))
    count = _occupy(expanded, labels, paths, transitions, mixtures.terms, mixtures.offsets, viterbi, found)
    return found._replace(shares=found.shares[:count])


def label_frames(labels: Records) -> tuple[Ints, Ints]:
    """Return the frames that the labels cover, and the label of each."""
    lengths = labels["stop"] - labels["start"]
    owners = np.repeat(np.arange(len(labels), dtype=np.int32), lengths)
    shifts = labels["start"] - offsets_of(lengths)[:-1]
    return np.arange(len(owners), dtype=np.int32) + shifts[owners], owners


def state_occupancy(scores: Floats, labels: Records, hmnet: HMnet) -> tuple[Floats, Floats]:
    """Run forward-backward within each label on any scorer's output; return posteriors like it, and the moves."""
    posteriors = np.zeros_like(scores)
    moves = np.zeros((len(labels), MAX_PATH, 3), np.float32)
    transitions = np.exp(hmnet.transitions.astype(np.float64))
    _occupy_states(scores, labels, label_states(hmnet, labels), transitions, posteriors, moves)
    return posteriors, moves


@kernel
def _occupy_states(
    scores: Floats, labels: Records, paths: Ints, transitions: Doubles, out: Floats, moves: Floats
) -> None:
    for number in range(len(labels)):
        label = labels[number]
        path = paths[number, : (paths[number] >= 0).sum()]
        likelihoods, posteriors, backward = np.empty((3, label.stop - label.start, MAX_PATH))
        for frame in range(len(likelihoods)):
            path_scores = scores[label.start + frame][path]
            likelihoods[frame, : len(path)] = np.exp(np.maximum(path_scores - path_scores.max(), _STATE_FLOOR))
        if _forward_backward(likelihoods, path, transitions, False, posteriors, backward, moves[number]) > -np.inf:
            for frame in range(len(likelihoods)):
                for place in range(len(path)):
                    out[label.start + frame, path[place]] += label.weight * posteriors[frame, place]


def add_rows(totals: Doubles, targets: Ints, rows: Floats, sources: Ints, weights: Floats) -> None:
    """For every n, add weights[n] * rows[sources[n]] to totals[targets[n]]."""
    _add_rows(totals, np.array(targets, np.int32), rows, np.array(sources, np.int32), np.array(weights, np.float32))


@vector_kernel
def _add_rows(totals: Doubles, targets: Ints, rows: Floats, sources: Ints, weights: Floats) -> None:
    for n in range(len(targets)):
        target = targets[n]
        source = sources[n]
        weight = weights[n]
        for column in range(rows.shape[1]):
            totals[target, column] += weight * rows[source, column]


@kernel
def _occupy(
    expanded: Floats,  # (frames, 2 * dimension + 1)
    labels: Records,
    paths: Ints,  # (labels, MAX_PATH) states
    transitions: Doubles,  # (states, 3) probabilities
    terms: Floats,  # (Gaussians, 2 * dimension + 1)
    offsets: Ints,  # (states + 1,)
    viterbi: bool,
    out: Occupancy,
) -> int:
    """Fill in `out`, and return the number of its shares."""
    longest_label = 0
    for label in labels:
        longest_label = max(longest_label, label.stop - label.start)
    largest_mixture = 0
    for state in range(len(offsets) - 1):
        largest_mixture = max(largest_mixture, offsets[state + 1] - offsets[state])
    within_state = np.empty((longest_label, MAX_PATH, largest_mixture), np.float32)
    likelihoods, posteriors, backward = np.empty((3, longest_label, MAX_PATH))

    count = 0
    for number in range(len(labels)):
        label = labels[number]
        length = 0
        while length < MAX_PATH and paths[number, length] >= 0:
            length += 1
        path = paths[number, :length]
        frames = expanded[label.start : label.stop]
        moves = out.moves[number]
        scale = _densities(frames, path, terms, offsets, within_state, likelihoods)
        total = _forward_backward(likelihoods[: len(frames)], path, transitions, viterbi, posteriors, backward, moves)
        if total == -np.inf:
            continue
        out.likelihoods[number] = scale + total
        for place in range(length):
            for move in range(3):
                moves[place, move] *= label.weight
        count = _record_shares(labels, number, path, offsets, posteriors, within_state, out, count)
    return count


@bare_kernel
def _record_shares(
    labels: Records,
    number: int,
    path: Ints,
    offsets: Ints,
    posteriors: Doubles,  # (frames, places) of the states
    within_state: Floats,  # (frames, places, Gaussians) posteriors, given the state
    out: Occupancy,
    count: int,
) -> int:
    """Write one label's places, and its shares after the first `count`. Return the new count."""
    label = labels[number]
    for frame in range(label.stop - label.start):
        likeliest = 0
        for place in range(len(path)):
            posterior = posteriors[frame, place]
            if posterior > posteriors[frame, likeliest]:
                likeliest = place
            if posterior <= _LEAST_SHARE:
                continue
            first = offsets[path[place]]
            for n in range(offsets[path[place] + 1] - first):
                weight = posterior * within_state[frame, place, n]
                if weight > _LEAST_SHARE and count < len(out.shares):
                    share = out.shares[count]
                    share.frame = label.start + frame
                    share.label = number
                    share.place = place
                    share.gaussian = first + n
                    share.weight = weight * label.weight
                    count += 1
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
            first = offsets[states[place]]
            size = offsets[states[place] + 1] - first
            peak = np.float32(-np.inf)
            for n in range(size):
                term = np.float32(0)
                for column in range(frames.shape[1]):
                    term += terms[first + n, column] * frames[frame, column]
                shares[frame, place, n] = term
                peak = max(peak, term)
            total = np.float32(0)
            for n in range(size):
                shares[frame, place, n] = _ratio_to_peak(shares[frame, place, n] - peak)
                total += shares[frame, place, n]
            for n in range(size):
                shares[frame, place, n] /= total
            likelihoods[frame, place] = peak + (math.log(total) if total > 1 else 0)
            best = max(best, likelihoods[frame, place])
        for place in range(len(states)):
            likelihoods[frame, place] = math.exp(max(likelihoods[frame, place] - best, _STATE_FLOOR))
        scale += best
    return scale


@vector_kernel
def _ratio_to_peak(log_ratio: float) -> float:
    """Return exp, without calling it in the two commonest cases."""
    if log_ratio < -_GAUSSIAN_BEAM:
        return 0.0
    if log_ratio == 0:
        return 1.0
    return math.exp(log_ratio)


@bare_kernel
def _forward_backward(
    likelihoods: Doubles,  # (frames, places)
    states: Ints,  # (places,)
    transitions: Doubles,  # (states, 3) probabilities
    viterbi: bool,
    posteriors: Doubles,  # (at least frames, places)
    backward: Doubles,  # the same; room to work in
    moves: Floats,  # (places, 3)
) -> float:
    """Fill in the posteriors of the places and the counts of the moves; return the log-likelihood."""
    frames = len(likelihoods)
    length = len(states)
    log_scale = _backward_pass(likelihoods, states, transitions, viterbi, backward)
    if frames == 0 or backward[0, 0] == 0:
        return -np.inf
    for frame in range(frames):
        for place in range(length):
            posteriors[frame, place] = 0
    posteriors[0, 0] = 1
    for frame in range(frames):
        for place in range(length):
            if posteriors[frame, place] > 1e-8:
                state = states[place]
                stay = transitions[state, STAY] * _beta(backward, frames, length, frame + 1, place)
                step = transitions[state, STEP] * _beta(backward, frames, length, frame + 1, place + STEP)
                skip = transitions[state, SKIP] * _beta(backward, frames, length, frame + 1, place + SKIP)
                if viterbi:
                    stay, step, skip = _only_the_best(stay, step, skip)
                for move, term in enumerate((stay, step, skip)):
                    flow = posteriors[frame, place] * term / (stay + step + skip)
                    moves[place, move] += flow
                    if frame + 1 < frames and place + move < length:
                        posteriors[frame + 1, place + move] += flow
    return log_scale + math.log(backward[0, 0])


@bare_kernel
def _backward_pass(likelihoods: Doubles, states: Ints, transitions: Doubles, viterbi: bool, backward: Doubles) -> float:
    """Fill in scaled backward probabilities, with each frame's own likelihood. Return the scale's logarithm."""
    frames = len(likelihoods)
    length = len(states)
    log_scale = 0.0
    for frame in range(frames - 1, -1, -1):
        scale = 0.0
        for place in range(length):
            onward = 0.0
            for move in (STAY, STEP, SKIP):
                term = transitions[states[place], move] * _beta(backward, frames, length, frame + 1, place + move)
                onward = max(onward, term) if viterbi else onward + term
            backward[frame, place] = onward * likelihoods[frame, place]
            scale = max(scale, backward[frame, place])
        for place in range(length):
            backward[frame, place] /= scale
        log_scale += math.log(scale)
    return log_scale


@bare_kernel
def _beta(backward: Doubles, frames: int, length: int, frame: int, place: int) -> float:
    """Return a backward probability. A path ends just past its last place, just after its last frame."""
    if frame == frames:
        return 1.0 if place == length else 0.0
    return backward[frame, place] if place < length else 0.0


@bare_kernel
def _only_the_best(stay: float, step: float, skip: float) -> tuple[float, float, float]:
    if stay >= max(step, skip):
        return 1.0, 0.0, 0.0
    if step >= skip:
        return 0.0, 1.0, 0.0
    return 0.0, 0.0, 1.0
