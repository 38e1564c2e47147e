"""MAP with vector field smoothing (Tonomura et al., 1996): Gaussians that heard nothing follow their neighbours."""

from dataclasses import replace

import numpy as np

from hmnet.acoustic.gaussian import Mixtures
from hmnet.acoustic.occupancy import add_rows, occupancy
from hmnet.acoustic.topology import HMnet
from hmnet.arrays import Floats, Records

_PRIOR_FRAMES = 10
_NEIGHBOURS = 6
_ROWS_AT_ONCE = 1000


def smooth_means(expanded: Floats, labels: Records, hmnet: HMnet, mixtures: Mixtures) -> Mixtures:
    shares, means = occupancy(expanded, labels, hmnet, mixtures).shares, mixtures.means
    moments = np.zeros(mixtures.terms.shape)
    add_rows(moments, shares["gaussian"], expanded, shares["frame"], shares["weight"])
    heard = np.flatnonzero(moments[:, -1] > 0.5)
    if len(heard) <= _NEIGHBOURS:
        return mixtures
    counts = moments[heard, -1:]
    transfers = (moments[heard, : means.shape[1]] - counts * means[heard]) / (counts + _PRIOR_FRAMES)

    scaled, moved = means / np.sqrt(mixtures.variances.mean(axis=0)), means.copy()
    speech = np.flatnonzero(~np.isin(mixtures.states, hmnet.pause_states))
    for rows in np.array_split(speech, len(speech) // _ROWS_AT_ONCE + 1):
        distances = (
            (scaled[rows] ** 2).sum(1)[:, None] - 2 * scaled[rows] @ scaled[heard].T + (scaled[heard] ** 2).sum(1)
        )
        nearest = np.argpartition(distances, _NEIGHBOURS, axis=1)[:, :_NEIGHBOURS]
        near = np.take_along_axis(distances, nearest, axis=1)
        pull = np.exp(-(near - near.min(axis=1, keepdims=True)) / (0.25 * means.shape[1]))
        moved[rows] += np.einsum("gn,gnd->gd", pull / pull.sum(axis=1, keepdims=True), transfers[nearest])
    return replace(mixtures, means=moved)
