"""Feature-space MLLR (Gales, 1998): one affine map that moves a speaker's features onto the model."""

import numpy as np

from hmnet.acoustic.gaussian import Mixtures, expand
from hmnet.acoustic.occupancy import add_rows, occupancy
from hmnet.acoustic.topology import HMnet
from hmnet.arrays import Doubles, Floats, Records

_PASSES, _SWEEPS = 2, 8
_PRIOR_FRAMES = 200  # of speech that already fits the model, which keeps the map near the identity


def estimate_fmllr(features: Floats, labels: Records, hmnet: HMnet, mixtures: Mixtures) -> Doubles:
    """Return the map, shaped (dimension + 1, dimension), that multiplies [x, 1]."""
    size = features.shape[1]
    extended = np.hstack([features, np.ones((len(features), 1), np.float32)])
    prior_squares, prior_products = _expected_statistics(mixtures)
    rows = np.eye(size, size + 1)
    for _ in range(_PASSES):
        shares = occupancy(expand((extended @ rows.T).astype(np.float32)), labels, hmnet, mixtures).shares
        terms = np.zeros((len(features), 2 * size + 1))  # each frame's expected [mean / variance, -0.5 / variance]
        add_rows(terms, shares["frame"], mixtures.terms, shares["gaussian"], shares["weight"])
        squares = _weighted_squares(extended, -2 * terms[:, size:-1].astype(np.float32)) + _PRIOR_FRAMES * prior_squares
        products = terms[:, :size].T @ extended + _PRIOR_FRAMES * prior_products
        _maximize(rows, squares, products, shares["weight"].sum() + _PRIOR_FRAMES)
    return rows.T


def _weighted_squares(vectors: Floats, weights: Floats) -> Doubles:
    return np.array([(vectors.T * column) @ vectors for column in weights.T], np.float64)


def _expected_statistics(mixtures: Mixtures) -> tuple[Doubles, Doubles]:
    """Return the statistics of one frame drawn from the model itself."""
    means = np.hstack([mixtures.means, np.ones((len(mixtures.means), 1), np.float32)])
    precisions = (mixtures.weights / mixtures.weights.sum())[:, None] / mixtures.variances
    size, squares = len(precisions.T), _weighted_squares(means, precisions)
    squares[:, range(size), range(size)] += precisions.T @ mixtures.variances
    return squares, np.asarray((precisions * mixtures.means).T @ means, np.float64)


def _maximize(rows: Doubles, squares: Doubles, products: Doubles, frames: float) -> None:
    inverse_squares = np.linalg.inv(squares)
    for _ in range(_SWEEPS):
        for row, (inverse, product) in enumerate(zip(inverse_squares, products, strict=True)):
            cofactors = np.append(np.linalg.solve(rows[:, :-1], np.arange(len(rows)) == row), 0)
            a, b = cofactors @ inverse @ cofactors, cofactors @ inverse @ product
            roots = (-b + np.array([1, -1]) * np.sqrt(b * b + 4 * a * frames)) / (2 * a)
            best = roots[np.argmax(frames * np.log(np.abs(roots * a + b)) - 0.5 * a * roots**2)]
            rows[row] = (best * cofactors + product) @ inverse
