"""Gaussians with a few correlated directions each (probabilistic PCA), at a quarter of the cost of full covariances.

With loadings W, in units of its deviations, a Gaussian's correlations are W'W + rI. The residual r keeps their trace.
"""

from typing import NamedTuple

import numpy as np

from hmnet._util.arrays import Floats
from hmnet._util.jit import vector_kernel


class Factored(NamedTuple):
    """By Woodbury's identity, a density is a narrower diagonal one, scaled, times exp(half its squared projections)."""

    variances: Floats  # (Gaussians, dimension)
    scales: Floats  # (Gaussians,)
    projections: Floats  # (Gaussians * factors, dimension + 1); they multiply [x, 1]


def residuals(loadings: Floats) -> Floats:
    """Return each Gaussian's r, for loadings shaped (Gaussians, factors, dimension)."""
    return np.asarray(1 - (loadings**2).sum(axis=(1, 2)) / loadings.shape[2])


def factor(means: Floats, variances: Floats, loadings: Floats) -> Factored:
    _, factor_count, dimension = loadings.shape
    residual = residuals(loadings)[:, None]
    inner = np.eye(factor_count, dtype=np.float32) + loadings @ loadings.transpose(0, 2, 1) / residual[:, None]
    whiten = np.linalg.inv(np.linalg.cholesky(inner))
    axes = whiten @ loadings / (residual * np.sqrt(variances))[:, None]
    projections = np.concatenate([axes, -axes @ means[:, :, None]], axis=2)
    return Factored(variances * residual, np.linalg.det(whiten), projections.reshape(-1, dimension + 1))


@vector_kernel
def add_half_squares(terms: Floats, projected: Floats) -> None:
    """Add to each row of `terms`, shaped (Gaussians, frames), from its few rows of `projected`."""
    factors = len(projected) // len(terms)
    for gaussian in range(len(terms)):
        for row in range(gaussian * factors, (gaussian + 1) * factors):
            for frame in range(terms.shape[1]):
                terms[gaussian, frame] += np.float32(0.5) * projected[row, frame] * projected[row, frame]
