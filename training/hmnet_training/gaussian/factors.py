"""Finding the directions in which each Gaussian's frames vary together."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hmnet._util.arrays import Doubles, Floats
from hmnet.acoustic.gmm.gaussian import Mixtures
from hmnet.acoustic.gmm.occupancy import occupancy
from hmnet_training.gaussian.features import LabelledSpeech
from hmnet_training.gaussian.model import GaussianModel
from hmnet_training.gaussian.transforms import add_products
from hmnet_training.jobs import dealt, each, total

_FACTORS = 3
_PRIOR_FRAMES = 700  # with no correlation
_GAUSSIANS_AT_ONCE = 500


class _Scatter(NamedTuple):
    counts: Doubles
    products: Floats  # of each Gaussian's frames about its mean, in units of its deviations


def with_factors(speech: Sequence[LabelledSpeech], model: GaussianModel) -> Mixtures:
    counts, products = total(each(_scatter, dealt(speech), model))
    products /= (counts + _PRIOR_FRAMES)[:, None, None]
    parts = np.split(products, range(_GAUSSIANS_AT_ONCE, len(products), _GAUSSIANS_AT_ONCE))
    return replace(model.mixtures, loadings=np.concatenate(list(each(_loadings, parts))))


def _scatter(speech: Sequence[LabelledSpeech], model: GaussianModel) -> _Scatter:
    mixtures, (gaussians, size) = model.mixtures, model.mixtures.means.shape
    found = _Scatter(np.zeros(gaussians), np.zeros((gaussians, size, size), np.float32))
    for expanded, labels in (batch for part in speech for batch in part.batches(model.transform)):
        shares = occupancy(expanded, labels, model.hmnet, mixtures).shares
        owners, weights = shares["gaussian"].copy(), shares["weight"].copy()
        gaps = (expanded[shares["frame"], :size] - mixtures.means[owners]) / np.sqrt(mixtures.variances)[owners]
        found.counts[:] += np.bincount(owners, weights, gaussians)
        add_products(found.products, owners, gaps, weights)
    return found


def _loadings(products: Floats) -> Floats:
    """Each factor takes what its eigenvalue has beyond those that are left out."""
    size = products.shape[1]
    factors = min(_FACTORS, size - 1)
    values, vectors = np.linalg.eigh(np.where(np.eye(size, dtype=bool), np.float32(1), products))
    beyond = np.maximum(values[:, -factors:] - values[:, :-factors].mean(axis=1, keepdims=True), 0)
    return np.ascontiguousarray(np.sqrt(beyond)[:, :, None] * vectors.transpose(0, 2, 1)[:, -factors:], np.float32)
