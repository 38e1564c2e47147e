"""LDA over spliced frames, then MLLT to suit diagonal covariances."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hmnet._util.arrays import Doubles, Floats, Ints
from hmnet._util.jit import vector_kernel
from hmnet.acoustic.gmm.occupancy import add_rows
from hmnet_training.gaussian.codebooks import frame_states
from hmnet_training.gaussian.features import Shard
from hmnet_training.gaussian.model import GaussianModel
from hmnet_training.jobs import each, total

_PAUSE_WEIGHT = 0.05
_MLLT_SWEEPS = 30
_COVARIANCE_RIDGE = 0.01
_LEAST_FRAMES = 100  # for a state's full covariance


class _Scatter(NamedTuple):
    """Sums over the frames of each state."""

    counts: Doubles  # (states,)
    sums: Doubles  # (states, size)
    products: Doubles  # (states, size, size) for MLLT; for LDA, (1, size, size) over all states


def estimate_transform(shards: Sequence[Shard], model: GaussianModel, dimension: int) -> Floats:
    """Return the map that best tells the model's states apart. Variances within states come out near 1."""
    lda = _lda(total(each(_scatter, shards, model, None)), dimension)
    counts, sums, products = total(each(_scatter, shards, model, lda))
    frequent = counts >= min(_LEAST_FRAMES, np.median(counts))
    means = sums[frequent] / counts[frequent, None]
    covariances = products[frequent] / counts[frequent, None, None] - means[:, :, None] * means[:, None, :]
    rotation = mllt(covariances + _COVARIANCE_RIDGE * np.eye(len(lda)), counts[frequent])
    return np.asarray(rotation @ lda, np.float32)


def _lda(scatter: _Scatter, dimension: int) -> Floats:
    counts, sums, products = scatter
    frames = counts.sum()
    mean = sums.sum(axis=0) / frames
    explained = (sums.T / np.maximum(counts, 1e-6)) @ sums / frames  # the second moment of the states' means
    within = products[0] / frames - explained
    between = explained - np.outer(mean, mean)
    ridge = 1e-6 * np.diag(np.diag(within))
    whiten = np.linalg.inv(np.linalg.cholesky(within + ridge))
    _, axes = np.linalg.eigh(whiten @ between @ whiten.T)
    largest_first = axes[:, ::-1]
    return np.asarray(largest_first[:, :dimension].T @ whiten, np.float32)


def mllt(covariances: Doubles, counts: Doubles) -> Doubles:
    """Return the rotation under which diagonal Gaussians lose least (Gales, 1999), found row by row."""
    rotation = np.eye(covariances.shape[1])
    for _ in range(_MLLT_SWEEPS):
        variances = ((rotation @ covariances) * rotation).sum(axis=2)
        precisions = counts[:, None] / variances
        for row, weighted in enumerate(np.tensordot(precisions.T, covariances, 1)):
            cofactors = np.linalg.inv(rotation)[:, row]
            direction = np.linalg.solve(weighted, cofactors)
            rotation[row] = direction * np.sqrt(counts.sum() / (direction @ cofactors))
    return rotation


def _scatter(shard: Shard, model: GaussianModel, lda: Floats | None) -> _Scatter:
    """Gather for LDA on spliced frames; or, given its result, for MLLT."""
    states = model.hmnet.state_count
    size = model.transform.shape[1] if lda is None else len(lda)
    counts = np.zeros(states)
    sums = np.zeros((states, size))
    products = np.zeros((1 if lda is None else states, size, size))
    for frames in frame_states(shard, model):
        in_pause = np.isin(frames.states, model.hmnet.pause_states)
        weights = frames.weights * np.where(in_pause, np.float32(_PAUSE_WEIGHT), np.float32(1))
        features = frames.spliced if lda is None else frames.spliced @ lda.T
        counts += np.bincount(frames.states, weights, states)
        add_rows(sums, frames.states, features, np.arange(len(features), dtype=np.int32), weights)
        if lda is None:
            products[0] += (features.T * weights) @ features
        else:
            add_products(products, frames.states, features, weights)
    return _Scatter(counts, sums, products)


@vector_kernel
def add_products(
    products: Doubles | Floats,  # (classes, size, size)
    classes: Ints,  # (frames,)
    features: Floats,  # (frames, size)
    weights: Floats,  # (frames,)
) -> None:
    """Add each frame's weighted outer product to its class's matrix."""
    for frame in range(len(features)):
        matrix = products[classes[frame]]
        x = features[frame]
        for row in range(len(x)):
            for column in range(len(x)):
                matrix[row, column] += weights[frame] * x[row] * x[column]
