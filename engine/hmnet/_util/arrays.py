"""Names for the array types that kernels take. Each dtype would compile a kernel anew."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Ints = NDArray[np.int32]
Bytes = NDArray[np.uint8]
Flags = NDArray[np.bool_]
Records = NDArray[Any]
Arrays = dict[str, NDArray[Any]]


def offsets_of(lengths: Any) -> Ints:
    """Return where each of several runs starts when they are laid end to end, and where the last one ends."""
    offsets = np.zeros(len(lengths) + 1, np.int32)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def squared_distances(points: Floats, others: Floats) -> Floats:
    """Return the squared Euclidean distances, shaped (points, others)."""
    point_squares = (points**2).sum(axis=1, keepdims=True)
    other_squares = (others**2).sum(axis=1)
    return np.asarray(point_squares - 2 * points @ others.T + other_squares)


def within(values: NDArray[Any], low: int, high: int) -> bool:
    """Tell whether every value is at least `low` and below `high`."""
    return values.size == 0 or bool(low <= values.min() and values.max() < high)
