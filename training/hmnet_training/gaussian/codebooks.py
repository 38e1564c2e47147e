"""Starting mixtures at their final size by vector quantisation, as the ATR report does."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hmnet._util.arrays import Doubles, Floats, Ints, offsets_of
from hmnet.acoustic.gmm.gaussian import expand
from hmnet.acoustic.gmm.occupancy import label_frames, label_states, occupancy
from hmnet_training.gaussian.estimation import fit_mixtures, gather
from hmnet_training.gaussian.features import POOLED, Shard
from hmnet_training.gaussian.model import GaussianModel
from hmnet_training.jobs import batched, each

_LEAST_FRAMES_PER_GAUSSIAN = 30
_SAMPLE_PER_GAUSSIAN = 60  # frames
_STATES_PER_JOB = 50
_K_MEANS_PASSES = 8


class AlignedFrames(NamedTuple):
    """Frames with the states that Viterbi alignment gives them."""

    features: Floats  # (frames, dimension)
    spliced: Floats  # (frames, spliced size)
    states: Ints  # (frames,)
    weights: Floats  # (frames,)


def frame_states(shard: Shard, model: GaussianModel) -> Iterator[AlignedFrames]:
    for spliced, labels in shard.spliced_batches():
        features = spliced @ model.transform.T
        places = occupancy(expand(features), labels, model.hmnet, model.mixtures, viterbi=True).places
        aligned = places >= 0
        _, frame_labels = label_frames(labels)
        frame_labels = frame_labels[aligned]
        states = label_states(model.hmnet, labels)[frame_labels, places[aligned]]
        yield AlignedFrames(features[aligned], spliced[aligned], states, labels["weight"][frame_labels])


def start_mixtures(
    shards: Sequence[Shard],
    model: GaussianModel,
    mixtures: float,
    exponent: float,
    pause_mixtures: int,
    smoothing: float,
) -> GaussianModel:
    """Give each state a number of Gaussians that follows its frames, placed by k-means on a sample of them."""
    gaussian_frames = gather(shards, model).moments[POOLED, :, -1]
    state_frames = np.add.reduceat(gaussian_frames, model.mixtures.offsets[:-1]) + 1
    shares = state_frames**exponent
    wanted = mixtures * shares / shares.mean()
    wanted[model.hmnet.pause_states] = pause_mixtures
    affordable = np.minimum(wanted, state_frames / _LEAST_FRAMES_PER_GAUSSIAN)
    sizes = np.maximum(affordable.round(), 1).astype(np.int32)

    samples = _sample_by_state(shards, model, _SAMPLE_PER_GAUSSIAN * sizes / state_frames)
    jobs = batched(list(zip(samples, sizes, strict=True)), _STATES_PER_JOB)
    moments = np.concatenate(list(each(_quantize_states, jobs)))
    return replace(model, mixtures=fit_mixtures(moments, offsets_of(sizes), smoothing))


def _sample_by_state(shards: Sequence[Shard], model: GaussianModel, rates: Doubles) -> list[Floats]:
    """Return some of each state's frames, each taken with its state's probability in `rates`."""
    features, states = zip(*each(_sample_shard, shards, model, rates), strict=True)
    all_states = np.concatenate(states)
    in_state_order = np.concatenate(features)[np.argsort(all_states, kind="stable")]
    ends = np.cumsum(np.bincount(all_states, minlength=len(rates)))
    return np.split(in_state_order, ends[:-1])


def _sample_shard(shard: Shard, model: GaussianModel, rates: Doubles) -> tuple[Floats, Ints]:
    random = np.random.default_rng(zlib.crc32(shard.path.name.encode()))
    features = [np.empty((0, len(model.transform)), np.float32)]
    states = [np.empty(0, np.int32)]
    for frames in frame_states(shard, model):
        chosen = random.random(len(frames.states)) < rates[frames.states] * frames.weights
        features.append(frames.features[chosen])
        states.append(frames.states[chosen])
    return np.concatenate(features), np.concatenate(states)


def _quantize_states(states: Sequence[tuple[Floats, int]]) -> Doubles:
    return np.concatenate([quantize(frames, size) for frames, size in states])


def quantize(frames: Floats, size: int, *, scaled: bool = True) -> Doubles:
    """Return the moments of `size` clusters, by k-means. If `scaled`, distances are in standard deviations."""
    if len(frames) == 0:
        return np.zeros((size, 2 * frames.shape[1] + 1))
    points = frames / (frames.std(axis=0) + 1e-6) if scaled else frames
    members = _membership(np.random.default_rng(0).permutation(len(frames)) % size, size)
    if not scaled:  # start from one frame each, since the means of many large random groups would coincide
        members[members.cumsum(axis=1) != 1] = 0
    for _ in range(_K_MEANS_PASSES):
        centres = members @ points / np.maximum(members.sum(axis=1, keepdims=True), 1)
        closeness = points @ centres.T - 0.5 * (centres**2).sum(axis=1)
        members = _membership(closeness.argmax(axis=1), size)
    return np.asarray(members.astype(np.float64) @ expand(frames))


def _membership(clusters: np.ndarray, size: int) -> Floats:
    """Return a one in each frame's cluster: (size, frames)."""
    return np.asarray(clusters == np.arange(size)[:, None], np.float32)
