"""LDA over spliced frames, then MLLT to suit diagonal covariances."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hmnet.acoustic.occupancy import add_rows
from hmnet.arrays import Doubles, Floats
from hmnet_training.gaussian.codebooks import frame_states
from hmnet_training.gaussian.features import Shard, splice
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
    statics, pause = shard.statics(), model.hmnet.pause_states
    for _, frames, owners, weights in frame_states(shard, model):
        if len(frames) == 0:
            continue
        weights = weights * np.where(np.isin(owners, pause), np.float32(_PAUSE_WEIGHT), np.float32(1))
        features = splice(statics, frames[0], frames[-1] + 1)[frames - frames[0]]
        features = features if lda is None else features @ lda.T
        found.counts[:] += np.bincount(owners, weights, states)
        add_rows(found.sums, owners, features, np.arange(len(frames), dtype=np.int32), weights)
        if lda is None:
            found.products[0] += (features.T * weights) @ features
        else:
            for row in range(size):
                add_rows(
                    found.products.reshape(-1, size),
                    owners * size + row,
                    features,
                    np.arange(len(frames), dtype=np.int32),
                    weights * features[:, row],
                )
    return found
