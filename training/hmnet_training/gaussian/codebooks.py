"""Starting mixtures at their final size by vector quantisation, as the report does."""

import zlib
from collections.abc import Iterator, Sequence

import numpy as np

from hmnet._util.arrays import Doubles, Floats, Ints, offsets_of
from hmnet.acoustic.gmm.gaussian import expand
from hmnet.acoustic.gmm.occupancy import label_frames, label_states, occupancy
from hmnet_training.gaussian.estimation import fit_mixtures, gather
from hmnet_training.gaussian.features import Shard
from hmnet_training.gaussian.model import GaussianModel
from hmnet_training.jobs import batched, each

_LEAST_FRAMES_PER_GAUSSIAN = 30
_SAMPLE_PER_GAUSSIAN = 60
_STATES_PER_JOB = 50


def frame_states(shard: Shard, model: GaussianModel) -> Iterator[tuple[Floats, Floats, Ints, Floats]]:
    """Yield, batch by batch, the aligned frames: their features, spliced statics, states and weights."""
    for spliced, labels in shard.spliced_batches():
        features = spliced @ model.transform.T
        places = occupancy(expand(features), labels, model.hmnet, model.mixtures, viterbi=True).places
        owners = label_frames(labels)[1][kept := places >= 0]
        states = label_states(model.hmnet, labels)[owners, places[kept]]
        yield features[kept], spliced[kept], states, labels["weight"][owners]


def start_mixtures(
    shards: Sequence[Shard],
    model: GaussianModel,
    mixtures: float,
    exponent: float,
    pause_mixtures: int,
    smoothing: float,
) -> GaussianModel:
    """Give each state a number of Gaussians that follows its frames, placed by k-means on a sample of them."""
    counts = np.add.reduceat(gather(shards, model).moments[0, :, -1], model.mixtures.offsets[:-1]) + 1
    shares = counts**exponent
    sizes = mixtures * shares / shares.mean()
    sizes[model.hmnet.pause_states] = pause_mixtures
    sizes = np.maximum(np.minimum(sizes, counts / _LEAST_FRAMES_PER_GAUSSIAN).round(), 1).astype(np.int32)

    samples = list(each(_sample, shards, model, _SAMPLE_PER_GAUSSIAN * sizes / counts))
    features, states = (np.concatenate(parts) for parts in zip(*samples, strict=True))
    by_state = np.split(
        features[np.argsort(states, kind="stable")], np.cumsum(np.bincount(states, minlength=len(sizes)))[:-1]
    )
    moments = np.concatenate(
        list(each(_quantize_all, batched(list(zip(by_state, sizes, strict=True)), _STATES_PER_JOB)))
    )
    return GaussianModel(model.transform, model.hmnet, fit_mixtures(moments, offsets_of(sizes), smoothing))


def _sample(shard: Shard, model: GaussianModel, rates: Doubles) -> tuple[Floats, Ints]:
    random = np.random.default_rng(zlib.crc32(shard.path.name.encode()))
    features, states = [np.empty((0, len(model.transform)), np.float32)], [np.empty(0, np.int32)]
    for batch, _, batch_states, weights in frame_states(shard, model):
        chosen = random.random(len(batch)) < rates[batch_states] * weights
        features.append(batch[chosen])
        states.append(batch_states[chosen])
    return np.concatenate(features), np.concatenate(states)


def _quantize_all(states: Sequence[tuple[Floats, int]]) -> Doubles:
    return np.concatenate([quantize(frames, size) for frames, size in states])


def quantize(frames: Floats, size: int, *, scaled: bool = True) -> Doubles:
    """Return the moments of `size` clusters."""
    if len(frames) == 0:
        return np.zeros((size, 2 * frames.shape[1] + 1))
    points = frames / (frames.std(axis=0) + 1e-6) if scaled else frames
    members = (np.random.default_rng(0).permutation(len(frames)) % size == np.arange(size)[:, None]).astype(np.float32)
    members *= 1 if scaled else members.cumsum(axis=1) == 1  # the means of many large random groups would coincide
    for _ in range(8):
        centres = members @ points / np.maximum(members.sum(axis=1, keepdims=True), 1)
        nearest = (points @ centres.T - 0.5 * (centres**2).sum(axis=1)).argmax(axis=1)
        members = (nearest == np.arange(size)[:, None]).astype(np.float32)
    return np.asarray(members.astype(np.float64) @ expand(frames))
