"""Estimating Gaussians and transitions from labelled frames. Moments are rows of [sum x, sum x**2, count]."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hmnet._util.arrays import Doubles, Flags, Floats, Ints, offsets_of
from hmnet.acoustic.gmm.gaussian import Mixtures
from hmnet.acoustic.gmm.occupancy import add_rows, label_states, occupancy
from hmnet.acoustic.topology import SKIP, HMnet
from hmnet_training.gaussian.features import POOLED, VOICES, LabelledSpeech, Shard, all_batches, label_lengths
from hmnet_training.gaussian.model import GaussianModel
from hmnet_training.jobs import dealt, each, total

VARIANCE_FLOOR = 0.01  # of the variance of all the data
_LEAST_FRAMES = 3  # a Gaussian with fewer is removed
_EMPTY_STATE_FRAMES = 1e-3  # of all the data, added to every Gaussian so that none is empty
_VARIANCE_PRIOR_FACTOR = 10  # a voice set's variances leave the pooled ones this much more slowly than its means


class Statistics(NamedTuple):
    """What one pass over the speech accumulates."""

    moments: Doubles  # (voices, Gaussians, 2 * dimension + 1)
    moves: Doubles  # (states, 3): stays, steps and skips


def gather(
    shards: Sequence[LabelledSpeech], model: GaussianModel, *, viterbi: bool = False, voices: int = 1
) -> Statistics:
    return total(each(_gather, dealt(shards), model, viterbi, voices))  # several shards a job: moments are large


def _gather(shards: Sequence[LabelledSpeech], model: GaussianModel, viterbi: bool, voices: int) -> Statistics:
    gaussians, width = model.mixtures.terms.shape
    moments = np.zeros((voices * gaussians, width))
    moves = np.zeros((model.hmnet.state_count + 1, 3))  # the paths' padding, -1, goes to the spare row
    for expanded, labels in all_batches(shards, model.transform):
        found = occupancy(expanded, labels, model.hmnet, model.mixtures, viterbi=viterbi)
        shares = found.shares
        label_voices = labels["voice"].astype(np.int32) % voices
        rows = gaussians * label_voices[shares["label"]] + shares["gaussian"]
        add_rows(moments, rows, expanded, shares["frame"], shares["weight"])
        np.add.at(moves, label_states(model.hmnet, labels), found.moves)
    return Statistics(moments.reshape(voices, gaussians, width), moves[:-1])


def mean_and_variance(moments: Doubles) -> tuple[Doubles, Doubles]:
    size = moments.shape[-1] // 2
    counts = np.maximum(moments[..., -1:], 1e-10)
    means = moments[..., :size] / counts
    return means, np.maximum(moments[..., size:-1] / counts - means**2, 0)


def one_gaussian_each(states: int) -> Ints:
    """Return the offsets of mixtures that have a single Gaussian."""
    return offsets_of(np.ones(states))


def fit_mixtures(moments: Doubles, offsets: Ints, smoothing: float) -> Mixtures:
    """Fit each Gaussian, with its variance drawn by `smoothing` frames towards that of its state's Gaussians."""
    starts = offsets[:-1]
    states = np.repeat(np.arange(len(starts)), np.diff(offsets))  # of each Gaussian
    overall_mean, overall_variance = mean_and_variance(moments.sum(axis=0))
    overall_frame = np.concatenate([overall_mean, overall_variance + overall_mean**2, [1]])
    moments = moments + _EMPTY_STATE_FRAMES * overall_frame

    means, variances = mean_and_variance(moments)
    counts = moments[:, -1:]
    state_counts = np.add.reduceat(counts, starts)[states]
    state_scatter = np.add.reduceat(counts * variances, starts)[states] + smoothing * overall_variance
    prior_scatter = smoothing * state_scatter / (state_counts + smoothing)
    variances = (counts * variances + prior_scatter) / (counts + smoothing)
    variances = np.maximum(variances, VARIANCE_FLOOR * overall_variance + 1e-6)
    weights = (counts / state_counts)[:, 0]

    heaviest_count = np.maximum.reduceat(counts[:, 0], starts)[states]
    kept = counts[:, 0] >= np.minimum(_LEAST_FRAMES, heaviest_count)  # so every state keeps one
    return Mixtures(
        offsets_of(np.bincount(states[kept])),
        weights[kept].astype(np.float32),
        means[kept].astype(np.float32),
        variances[kept].astype(np.float32),
    )


def fit_transitions(moves: Doubles, may_skip: Flags) -> Floats:
    """Return smoothed log-probabilities from counts of stays, steps and skips: (states, 3)."""
    counts = moves + 0.01 * moves.sum(axis=1, keepdims=True) + 1
    counts[~may_skip, SKIP] = 0
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(counts / counts.sum(axis=1, keepdims=True)), np.float32)


def reestimate(
    shards: Sequence[LabelledSpeech], model: GaussianModel, smoothing: float, *, viterbi: bool = False
) -> GaussianModel:
    """Run one pass of Baum-Welch, or of Viterbi training, within the labels."""
    hmnet = model.hmnet
    statistics = gather(shards, model, viterbi=viterbi)
    transitions = fit_transitions(statistics.moves, np.isfinite(hmnet.transitions[:, SKIP]))
    mixtures = fit_mixtures(statistics.moments[POOLED], model.mixtures.offsets, smoothing)
    return GaussianModel(model.transform, HMnet(hmnet.triphones, hmnet.paths, transitions), mixtures)


def baum_welch(shards: Sequence[LabelledSpeech], model: GaussianModel, passes: int, smoothing: float) -> GaussianModel:
    for _ in range(passes):
        model = reestimate(shards, model, smoothing)
    return model


def embedded_viterbi(shards: Sequence[Shard], model: GaussianModel, passes: int, smoothing: float) -> GaussianModel:
    for _ in range(passes):
        model = reestimate(shards, model, smoothing, viterbi=True)
    return model


def flat_model(transform: Floats, hmnet: HMnet) -> GaussianModel:
    """Return a model whose states are all alike, so that its first pass spreads each phone evenly over its path."""
    weights = np.ones(hmnet.state_count, np.float32)
    means = np.zeros((hmnet.state_count, len(transform)), np.float32)
    mixtures = Mixtures(one_gaussian_each(hmnet.state_count), weights, means, np.ones_like(means))
    return GaussianModel(transform, hmnet, mixtures)


def fit_durations(shards: Sequence[Shard], phones: int, frames_per_label_frame: float) -> Floats:
    """Return the mean and deviation of the logarithm of each phone's frames: (phones, 2)."""
    labels = np.concatenate([shard.labels for shard in shards if shard.labels is not None])
    logs = np.log(label_lengths(labels) * frames_per_label_frame)
    moments = [np.bincount(labels["centre"], labels["weight"] * logs**power, phones) for power in (1, 2, 0)]
    means, variances = mean_and_variance(np.stack(moments, axis=1))
    return np.hstack([means, np.sqrt(variances + 0.01)]).astype(np.float32)


def seen_triphones(shards: Sequence[Shard], phones: int) -> Flags:
    """Return whether each triphone is in the labels: (left, centre, right)."""
    seen = np.zeros((phones, phones, phones), bool)
    for shard in shards:
        if shard.labels is not None:
            seen[shard.labels["left"], shard.labels["centre"], shard.labels["right"]] = True
    return seen


def fit_voice_sets(shards: Sequence[Shard], model: GaussianModel, prior: float) -> dict[str, Mixtures]:
    """Move the pooled Gaussians towards each sex's frames (MAP), since either may have too few alone."""
    pooled = model.mixtures
    by_voice = gather(shards, model, voices=len(VOICES)).moments
    by_sex = dict(zip(VOICES[1:], by_voice[1:], strict=True))
    voice_sets = {VOICES[POOLED]: pooled}
    if all(moments[:, -1].sum() > len(pooled.weights) for moments in by_sex.values()):
        voice_sets |= {sex: _map_estimate(pooled, moments, prior) for sex, moments in by_sex.items()}
    return voice_sets


def _map_estimate(pooled: Mixtures, moments: Doubles, prior_frames: float) -> Mixtures:
    size = pooled.means.shape[1]
    sums = moments[:, :size]
    squares = moments[:, size:-1]
    counts = moments[:, -1:]

    means = (sums + prior_frames * pooled.means) / (counts + prior_frames)
    scatter = squares - 2 * means * sums + counts * means**2
    variance_frames = _VARIANCE_PRIOR_FACTOR * prior_frames
    variances = (scatter + variance_frames * pooled.variances) / (counts + variance_frames)
    mixture_sizes = np.diff(pooled.offsets)[pooled.states]
    weights = counts[:, 0] + prior_frames * mixture_sizes * pooled.weights
    weights /= np.add.reduceat(weights, pooled.offsets[:-1])[pooled.states]
    return replace(
        pooled,
        weights=weights.astype(np.float32),
        means=means.astype(np.float32),
        variances=variances.astype(np.float32),
    )
