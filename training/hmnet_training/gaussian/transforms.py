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
_LEAST_FRAMES = 100  # for a state's full covariance


class _Scatter(NamedTuple):
    counts: Doubles
    sums: Doubles
    products: Doubles  # for LDA over all states; for MLLT state by state


def estimate_transform(shards: Sequence[Shard], model: GaussianModel, dimension: int) -> Floats:
    """Return the map that best tells the model's states apart. Variances within states come out near 1."""
    counts, sums, products = total(each(_scatter, shards, model, None))
    mean = sums.sum(axis=0) / counts.sum()
    explained = (sums.T / np.maximum(counts, 1e-6)) @ sums / counts.sum()
    within = products[0] / counts.sum() - explained
    whiten = np.linalg.inv(np.linalg.cholesky(within + 1e-6 * np.diag(np.diag(within))))
    _, axes = np.linalg.eigh(whiten @ (explained - np.outer(mean, mean)) @ whiten.T)
    lda = (axes[:, ::-1][:, :dimension].T @ whiten).astype(np.float32)

    counts, sums, products = total(each(_scatter, shards, model, lda))
    rich = counts >= min(_LEAST_FRAMES, np.median(counts))
    means = sums[rich] / counts[rich, None]
    covariances = products[rich] / counts[rich, None, None] - means[:, :, None] * means[:, None, :]
    return np.asarray(mllt(covariances + 0.01 * np.eye(len(lda)), counts[rich]) @ lda, np.float32)


def mllt(covariances: Doubles, counts: Doubles) -> Doubles:
    """Return the rotation under which diagonal Gaussians lose least (Gales, 1999), found row by row."""
    rotation = np.eye(covariances.shape[1])
    for _ in range(_MLLT_SWEEPS):
        variances = ((rotation @ covariances) * rotation).sum(axis=2)
        for row, weighted in enumerate(np.tensordot((counts[:, None] / variances).T, covariances, 1)):
            cofactors = np.linalg.inv(rotation)[:, row]
            direction = np.linalg.solve(weighted, cofactors)
            rotation[row] = direction * np.sqrt(counts.sum() / (direction @ cofactors))
    return rotation


def _scatter(shard: Shard, model: GaussianModel, lda: Floats | None) -> _Scatter:
    states, size = model.hmnet.state_count, model.transform.shape[1] if lda is None else len(lda)
    found = _Scatter(np.zeros(states), np.zeros((states, size)), np.zeros((1 if lda is None else states, size, size)))
    for _, spliced, owners, weights in frame_states(shard, model):
        weights = weights * np.where(
            np.isin(owners, model.hmnet.pause_states), np.float32(_PAUSE_WEIGHT), np.float32(1)
        )
        features, frames = spliced if lda is None else spliced @ lda.T, np.arange(len(spliced), dtype=np.int32)
        found.counts[:] += np.bincount(owners, weights, states)
        add_rows(found.sums, owners, features, frames, weights)
        if lda is None:
            found.products[0] += (features.T * weights) @ features
        else:
            add_products(found.products, owners, features, weights)
    return found


@vector_kernel
def add_products(products: Doubles | Floats, owners: Ints, features: Floats, weights: Floats) -> None:
    for frame in range(len(features)):
        own, x = products[owners[frame]], features[frame]
        for row in range(len(x)):
            for column in range(len(x)):
                own[row, column] += weights[frame] * x[row] * x[column]
