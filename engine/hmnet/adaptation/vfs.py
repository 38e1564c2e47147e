"""MAP with vector field smoothing (Tonomura et al., 1996): unobserved Gaussians follow their neighbours."""

from dataclasses import replace

import numpy as np

from hmnet._util.arrays import Floats, Records, squared_distances
from hmnet.acoustic.gmm.gaussian import Mixtures
from hmnet.acoustic.gmm.occupancy import add_rows, occupancy
from hmnet.acoustic.topology import HMnet

PRIOR_FRAMES = 10  # what a mean's old value weighs
LEAST_COUNT = 0.5  # frames, above which a Gaussian counts as observed
_NEIGHBOURS = 6
_ROWS_AT_ONCE = 1000


def smooth_means(expanded: Floats, labels: Records, hmnet: HMnet, mixtures: Mixtures) -> Mixtures:
    """Return the mixtures with their means moved towards the speaker. The pause stays as it is."""
    means = mixtures.means
    shares = occupancy(expanded, labels, hmnet, mixtures).shares
    moments = np.zeros(mixtures.terms.shape)  # (Gaussians, 2 * dimension + 1) sums of [x, x**2, 1]
    add_rows(moments, shares["gaussian"], expanded, shares["frame"], shares["weight"])
    observed = np.flatnonzero(moments[:, -1] > LEAST_COUNT)
    counts = moments[observed, -1:]
    sums = moments[observed, : means.shape[1]]
    transfers = (sums - counts * means[observed]) / (counts + PRIOR_FRAMES)

    scaled = means / np.sqrt(mixtures.variances.mean(axis=0))
    is_speech = ~np.isin(mixtures.states, hmnet.pause_states)
    moved = means.copy()
    moved[is_speech] += smooth_field(scaled[is_speech], scaled[observed], transfers)
    return replace(mixtures, means=moved)


def smooth_field(points: Floats, known: Floats, transfers: Records) -> Floats:
    """Return each point's transfer vector, from those of the nearest points whose vectors are known."""
    smoothed = np.zeros_like(points)
    if len(known) <= _NEIGHBOURS:
        return smoothed
    squared_width = 0.25 * points.shape[1]
    for start in range(0, len(points), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        distances = squared_distances(points[rows], known)
        nearest = np.argpartition(distances, _NEIGHBOURS, axis=1)[:, :_NEIGHBOURS]
        distances = np.take_along_axis(distances, nearest, axis=1)
        weights = np.exp(-(distances - distances.min(axis=1, keepdims=True)) / squared_width)
        weights /= weights.sum(axis=1, keepdims=True)
        smoothed[rows] = np.einsum("gn,gnd->gd", weights, transfers[nearest])
    return smoothed
