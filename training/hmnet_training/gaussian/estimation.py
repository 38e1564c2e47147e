"""Estimating Gaussians and transitions from labelled frames. Moments are rows of [sum x, sum x**2, count]."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hmnet._util.arrays import Doubles, Flags, Floats, Ints, offsets_of
from hmnet.acoustic.gmm.gaussian import Mixtures
from hmnet.acoustic.gmm.occupancy import add_rows, label_states, occupancy
from hmnet.acoustic.topology import SKIP, HMnet
from hmnet_training.gaussian.features import VOICES, LabelledSpeech, Shard
from hmnet_training.gaussian.model import GaussianModel
from hmnet_training.jobs import dealt, each, total

VARIANCE_FLOOR = 0.01  # of the variance of all the data
_LEAST_FRAMES = 3  # a Gaussian with fewer is removed


class Statistics(NamedTuple):
    moments: Doubles  # (voices, Gaussians, 2 * dimension + 1)
    moves: Doubles  # (states, 3)
    likelihood: float


def gather(
    shards: Sequence[LabelledSpeech], model: GaussianModel, *, viterbi: bool = False, voices: int = 1
) -> Statistics:
    return total(each(_gather, dealt(shards), model, viterbi, voices))  # moments are large to send


def _gather(shards: Sequence[LabelledSpeech], model: GaussianModel, viterbi: bool, voices: int) -> Statistics:
    gaussians, width = model.mixtures.terms.shape
    moments, moves, likelihood = np.zeros((voices * gaussians, width)), np.zeros((model.hmnet.state_count + 1, 3)), 0.0
    for expanded, labels in (batch for shard in shards for batch in shard.batches(model.transform)):
        found = occupancy(expanded, labels, model.hmnet, model.mixtures, viterbi=viterbi)
        shares = found.shares
        rows = shares["gaussian"] + gaussians * (labels["voice"].astype(np.int32) % voices)[shares["label"]]
        add_rows(moments, rows, expanded, shares["frame"], shares["weight"])
        np.add.at(moves, label_states(model.hmnet, labels), found.moves)  # the padding goes to the spare row
        likelihood += found.likelihoods @ labels["weight"]
    return Statistics(moments.reshape(voices, gaussians, width), moves[:-1], likelihood)


def mean_and_variance(moments: Doubles) -> tuple[Doubles, Doubles]:
    size, counts = moments.shape[-1] // 2, np.maximum(moments[..., -1:], 1e-10)
    means = moments[..., :size] / counts
    return means, np.maximum(moments[..., size:-1] / counts - means**2, 0)


def fit_mixtures(moments: Doubles, offsets: Ints, smoothing: float) -> Mixtures:
    """Fit each Gaussian, with its variance drawn towards that within its state's Gaussians on the whole."""
    states = np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
    overall_mean, overall_variance = mean_and_variance(moments.sum(axis=0))
    moments = moments + 1e-3 * np.concatenate(
        [overall_mean, overall_variance + overall_mean**2, [1]]
    )  # for empty states
    counts, (means, variances) = moments[:, -1:], mean_and_variance(moments)
    state_counts = np.add.reduceat(counts, offsets[:-1])[states]
    typical = np.add.reduceat(counts * variances, offsets[:-1])[states] + smoothing * overall_variance
    variances = (counts * variances + smoothing * typical / (state_counts + smoothing)) / (counts + smoothing)
    variances = np.maximum(variances, VARIANCE_FLOOR * overall_variance + 1e-6)
    kept = counts[:, 0] >= np.minimum(_LEAST_FRAMES, np.maximum.reduceat(counts[:, 0], offsets[:-1])[states])
    arrays = (array[kept].astype(np.float32) for array in ((counts / state_counts)[:, 0], means, variances))
    return Mixtures(offsets_of(np.bincount(states[kept])), *arrays)


def fit_transitions(moves: Doubles, may_skip: Flags) -> Floats:
    counts = moves + 0.01 * moves.sum(axis=1, keepdims=True) + 1
    counts[~may_skip, SKIP] = 0
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(counts / counts.sum(axis=1, keepdims=True)), np.float32)


def reestimate(
    shards: Sequence[LabelledSpeech], model: GaussianModel, smoothing: float, *, viterbi: bool = False
) -> GaussianModel:
    """Run one pass of Baum-Welch, or of Viterbi training, within the labels."""
    statistics, hmnet = gather(shards, model, viterbi=viterbi), model.hmnet
    transitions = fit_transitions(statistics.moves, np.isfinite(hmnet.transitions[:, SKIP]))
    mixtures = fit_mixtures(statistics.moments[0], model.mixtures.offsets, smoothing)
    return GaussianModel(model.transform, HMnet(hmnet.triphones, hmnet.paths, transitions), mixtures)


def baum_welch(shards: Sequence[LabelledSpeech], model: GaussianModel, passes: int, smoothing: float) -> GaussianModel:
    for _ in range(passes):
        model = reestimate(shards, model, smoothing)
    return model


def flat_model(transform: Floats, hmnet: HMnet) -> GaussianModel:
    """Return a model whose states are all alike, so that its first pass spreads each phone evenly over its path."""
    ones = np.ones((hmnet.state_count, len(transform)), np.float32)
    return GaussianModel(transform, hmnet, Mixtures(offsets_of(np.ones(len(ones))), ones[:, 0], 0 * ones, ones))


def fit_durations(shards: Sequence[Shard], phones: int, frames_per_label_frame: float) -> Floats:
    """Return the mean and deviation of the logarithm of each phone's frames."""
    labels = np.concatenate([shard.labels for shard in shards if shard.labels is not None])
    logs = np.log((labels["stop"] - labels["start"]) * frames_per_label_frame)
    sums = [np.bincount(labels["centre"], labels["weight"] * logs**power, phones) for power in (1, 2, 0)]
    means, variances = mean_and_variance(np.stack(sums, axis=1))
    return np.hstack([means, np.sqrt(variances + 0.01)]).astype(np.float32)


def heard_triphones(shards: Sequence[Shard], phones: int) -> Flags:
    heard = np.zeros((phones,) * 3, bool)
    for labels in (shard.labels for shard in shards if shard.labels is not None):
        heard[labels["left"], labels["centre"], labels["right"]] = True
    return heard


def fit_voice_sets(shards: Sequence[Shard], model: GaussianModel, prior: float) -> dict[str, Mixtures]:
    """Move the pooled means and weights towards each sex's frames (MAP), since either may have too few alone."""
    pooled, moments = model.mixtures, gather(shards, model, voices=len(VOICES)).moments
    voice_sets = {VOICES[0]: pooled}
    if all(own[:, -1].sum() > len(pooled.weights) for own in moments[1:]):
        for name, own in zip(VOICES[1:], moments[1:], strict=True):
            counts, size = own[:, -1:], pooled.means.shape[1]
            means = (own[:, :size] + prior * pooled.means) / (counts + prior)
            scatter = own[:, size:-1] - 2 * means * own[:, :size] + counts * means**2
            variances = (scatter + 10 * prior * pooled.variances) / (counts + 10 * prior)
            weights = counts[:, 0] + prior * np.diff(pooled.offsets)[pooled.states] * pooled.weights
            weights /= np.add.reduceat(weights, pooled.offsets[:-1])[pooled.states]
            arrays = {"weights": weights, "means": means, "variances": variances}
            voice_sets[name] = replace(pooled, **{key: value.astype(np.float32) for key, value in arrays.items()})
    return voice_sets
