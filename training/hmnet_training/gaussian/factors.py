"""Finding the directions in which each Gaussian's frames vary together."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hmnet._util.arrays import Doubles, Floats
from hmnet.acoustic.gmm.gaussian import Mixtures
from hmnet.acoustic.gmm.occupancy import occupancy
from hmnet_training.gaussian.features import LabelledSpeech, all_batches
from hmnet_training.gaussian.model import GaussianModel
from hmnet_training.gaussian.transforms import add_products
from hmnet_training.jobs import dealt, each, total

_FACTORS = 3
_PRIOR_FRAMES = 700  # with no correlation
_GAUSSIANS_AT_ONCE = 500


class _Scatter(NamedTuple):
    """Sums over each Gaussian's frames."""

    counts: Doubles  # (Gaussians,)
    products: Floats  # (Gaussians, dimension, dimension): about the mean, in standard deviations


def with_factors(speech: Sequence[LabelledSpeech], model: GaussianModel) -> Mixtures:
    counts, correlations = total(each(_scatter, dealt(speech), model))
    correlations /= (counts + _PRIOR_FRAMES)[:, None, None]
    parts = np.split(correlations, range(_GAUSSIANS_AT_ONCE, len(correlations), _GAUSSIANS_AT_ONCE))
    loadings = np.concatenate(list(each(_loadings, parts)))
    return replace(model.mixtures, loadings=loadings)


def _scatter(speech: Sequence[LabelledSpeech], model: GaussianModel) -> _Scatter:
    mixtures = model.mixtures
    gaussian_count, size = mixtures.means.shape
    deviations = np.sqrt(mixtures.variances)
    counts = np.zeros(gaussian_count)
    products = np.zeros((gaussian_count, size, size), np.float32)
    for expanded, labels in all_batches(speech, model.transform):
        shares = occupancy(expanded, labels, model.hmnet, mixtures).shares
        gaussians = np.ascontiguousarray(shares["gaussian"])
        weights = np.ascontiguousarray(shares["weight"])
        residuals = (expanded[shares["frame"], :size] - mixtures.means[gaussians]) / deviations[gaussians]
        counts += np.bincount(gaussians, weights, gaussian_count)
        add_products(products, gaussians, residuals, weights)
    return _Scatter(counts, products)


def _loadings(correlations: Floats) -> Floats:
    """Each factor takes what its eigenvalue has beyond those that are left out: (Gaussians, factors, dimension)."""
    size = correlations.shape[1]
    factors = min(_FACTORS, size - 1)
    unit_diagonal = np.where(np.eye(size, dtype=bool), np.float32(1), correlations)
    values, vectors = np.linalg.eigh(unit_diagonal)
    left_out = values[:, :-factors].mean(axis=1, keepdims=True)
    excess = np.maximum(values[:, -factors:] - left_out, 0)
    directions = vectors.transpose(0, 2, 1)[:, -factors:]
    return np.ascontiguousarray(np.sqrt(excess)[:, :, None] * directions, np.float32)
