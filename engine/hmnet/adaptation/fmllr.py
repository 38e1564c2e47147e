"""Feature-space MLLR (Gales, 1998): one affine map that moves a speaker's features onto the model."""

import math

import numpy as np

from hmnet._util.arrays import Doubles, Floats, Records
from hmnet._util.jit import vector_kernel
from hmnet.acoustic.gmm.gaussian import Mixtures, expand
from hmnet.acoustic.gmm.occupancy import add_rows, occupancy
from hmnet.acoustic.topology import HMnet

_PASSES = 2  # of expectation and maximisation
_SWEEPS = 8  # over all rows of the map, in each pass
_PRIOR_FRAMES = 200  # of speech that already fits the model, which keeps the map near the identity
_ROWS_AT_ONCE = 128  # keeps their products in the CPU's cache


def estimate_fmllr(features: Floats, labels: Records, hmnet: HMnet, mixtures: Mixtures) -> Floats:
    """Return the map, shaped (dimension + 1, dimension), that multiplies [x, 1]."""
    size = features.shape[1]
    extended = np.hstack([features, np.ones((len(features), 1), np.float32)])
    prior_squares, prior_products = _expected_statistics(mixtures)
    rows = np.eye(size, size + 1)
    for _ in range(_PASSES):
        mapped = (extended @ rows.T).astype(np.float32)
        shares = occupancy(expand(mapped), labels, hmnet, mixtures).shares
        terms = np.zeros((len(features), 2 * size + 1))  # each frame's expected [mean / variance, -0.5 / variance]
        add_rows(terms, shares["frame"], mixtures.terms, shares["gaussian"], shares["weight"])
        precisions = -2 * terms[:, size:-1].astype(np.float32)

        # Gales's statistics G(i), k(i) and beta.
        squares = _weighted_squares(extended, precisions) + _PRIOR_FRAMES * prior_squares
        products = terms[:, :size].T @ extended + _PRIOR_FRAMES * prior_products
        frames = float(shares["weight"].sum()) + _PRIOR_FRAMES

        inverse = np.asarray(np.linalg.inv(rows[:, :-1]), np.float64)
        inverse_squares = np.asarray(np.linalg.inv(squares), np.float64)
        targets = np.einsum("rij,rj->ri", inverse_squares, products)  # the best rows, were it not for the determinant
        _maximize(rows, inverse, inverse_squares, targets, frames)
    return rows.T.astype(np.float32)


def _weighted_squares(vectors: Floats, weights: Floats) -> Doubles:
    """Return the sum of the vectors' outer products under each column of weights. Half of each is enough."""
    size = vectors.shape[1]
    upper = np.triu_indices(size)
    squares = np.zeros((weights.shape[1], size, size))
    halves = np.zeros((len(upper[0]), weights.shape[1]))
    for start in range(0, len(vectors), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        halves += _upper_products(np.ascontiguousarray(vectors[rows].T)) @ weights[rows]
    squares[:, upper[0], upper[1]] = squares[:, upper[1], upper[0]] = halves.T
    return squares


@vector_kernel
def _upper_products(columns: Floats) -> Floats:
    """Return the upper triangle of each column's outer product with itself, as a column."""
    size, count = columns.shape
    products = np.empty((size * (size + 1) // 2, count), np.float32)
    row = 0
    for i in range(size):
        for j in range(i, size):
            for n in range(count):
                products[row, n] = columns[i, n] * columns[j, n]
            row += 1
    return products


def _expected_statistics(mixtures: Mixtures) -> tuple[Doubles, Doubles]:
    """Return the statistics of one frame drawn from the model itself."""
    means = np.hstack([mixtures.means, np.ones((len(mixtures.means), 1), np.float32)])
    precisions = (mixtures.weights / mixtures.weights.sum())[:, None] / mixtures.variances
    size = precisions.shape[1]
    squares = _weighted_squares(means, precisions)
    squares[:, range(size), range(size)] += precisions.T @ mixtures.variances
    return squares, np.asarray((precisions * mixtures.means).T @ means, np.float64)


@vector_kernel
def _maximize(
    rows: Doubles,  # (size, size + 1), the map
    inverse: Doubles,  # (size, size), of the map's square part
    inverse_squares: Doubles,  # (size, size + 1, size + 1)
    targets: Doubles,  # (size, size + 1)
    frames: float,
) -> None:
    """Solve for one row after another. `inverse` follows by Sherman and Morrison's rule."""
    size = len(rows)
    direction = np.empty(size + 1)
    change = np.empty(size)
    for turn in range(_SWEEPS * size):
        row = turn % size
        cofactors = inverse[:, row].copy()
        direction[:] = 0
        for i in range(size):
            for j in range(size + 1):
                direction[j] += cofactors[i] * inverse_squares[row, i, j]

        # How far to go that way: the likelier root of a * length**2 + b * length = frames.
        a = b = 0.0
        for i in range(size):
            a += cofactors[i] * direction[i]
            b += cofactors[i] * targets[row, i]
        length = (math.copysign(math.sqrt(b * b + 4 * a * frames), b) - b) / (2 * a)

        change[:] = 0
        for i in range(size + 1):
            step = length * direction[i] + targets[row, i] - rows[row, i]
            rows[row, i] += step
            if i < size:  # the last column is the bias
                for j in range(size):
                    change[j] += step * inverse[i, j]
        for i in range(size):
            share = cofactors[i] / (1 + change[row])
            for j in range(size):
                inverse[i, j] -= share * change[j]
