"""MAP with vector field smoothing (Tonomura et al., 1996): Gaussians that heard nothing follow their neighbours."""

from dataclasses import replace

import numpy as np

from hmnet._util.arrays import Floats, Records, squared_distances
from hmnet.acoustic.gmm.gaussian import Mixtures
from hmnet.acoustic.gmm.occupancy import add_rows, occupancy
from hmnet.acoustic.topology import HMnet

PRIOR_FRAMES = 10
_NEIGHBOURS = 6
_ROWS_AT_ONCE = 1000


def smooth_means(expanded: Floats, labels: Records, hmnet: HMnet, mixtures: Mixtures) -> Mixtures:
    shares, means = occupancy(expanded, labels, hmnet, mixtures).shares, mixtures.means
    moments = np.zeros(mixtures.terms.shape)
    add_rows(moments, shares["gaussian"], expanded, shares["frame"], shares["weight"])
    heard = np.flatnonzero(moments[:, -1] > 0.5)
    counts = moments[heard, -1:]
    transfers = (moments[heard, : means.shape[1]] - counts * means[heard]) / (counts + PRIOR_FRAMES)
    scaled, moved = means / np.sqrt(mixtures.variances.mean(axis=0)), means.copy()
    speech = ~np.isin(mixtures.states, hmnet.pause_states)
    moved[speech] += smooth_field(scaled[speech], scaled[heard], transfers)
    return replace(mixtures, means=moved)


def smooth_field(points: Floats, known: Floats, transfers: Records) -> Floats:
    """Return each point's move, from those of the nearest points whose moves are known."""
    moves = np.zeros_like(points)
    for start in range(0, len(points) if len(known) > _NEIGHBOURS else 0, _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        distances = squared_distances(points[rows], known)
        nearest = np.argpartition(distances, _NEIGHBOURS, axis=1)[:, :_NEIGHBOURS]
        near = np.take_along_axis(distances, nearest, axis=1)
        pull = np.exp(-(near - near.min(axis=1, keepdims=True)) / (0.25 * points.shape[1]))
        moves[rows] = np.einsum("gn,gnd->gd", pull / pull.sum(axis=1, keepdims=True), transfers[nearest])
    return moves
