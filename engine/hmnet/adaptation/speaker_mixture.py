"""The speaker-mixture HMnet (Kosaka et al., 1993). Its weights are tied over all states, so one word can set them."""

from collections.abc import Sequence

import numpy as np

from hmnet._util.arrays import Doubles, Floats, Ints, Records, offsets_of
from hmnet.acoustic.gmm.gaussian import Mixtures
from hmnet.acoustic.gmm.occupancy import occupancy
from hmnet.acoustic.topology import HMnet

_PASSES = 5
_LEAST_WEIGHT = 0.2  # a lighter voice set is dropped, which saves scoring it


def mix_voice_sets(expanded: Floats, labels: Records, hmnet: HMnet, voice_sets: Sequence[Mixtures]) -> Mixtures:
    weights = np.full(len(voice_sets), 1 / len(voice_sets))
    for _ in range(_PASSES):
        mixtures, owners = _join(voice_sets, weights)
        shares = occupancy(expanded, labels, hmnet, mixtures).shares
        weights = np.bincount(owners[shares["gaussian"]], shares["weight"], len(voice_sets)) + 1e-3
        weights /= weights.sum()
    return _join(voice_sets, np.where(weights >= _LEAST_WEIGHT, weights, 0))[0]


def _join(voice_sets: Sequence[Mixtures], weights: Doubles) -> tuple[Mixtures, Ints]:
    """Return one model whose states hold the Gaussians of every set with any weight, and the set of each Gaussian."""
    used, states = np.flatnonzero(weights).tolist(), voice_sets[0].states
    order = np.argsort(np.tile(states, len(used)), kind="stable")
    parts = [
        (voice_sets[n].weights * weights[n] / weights.sum(), voice_sets[n].means, voice_sets[n].variances) for n in used
    ]
    arrays = (np.concatenate(column)[order].astype(np.float32) for column in zip(*parts, strict=True))
    return Mixtures(offsets_of(len(used) * np.diff(voice_sets[0].offsets)), *arrays), np.repeat(
        np.array(used, np.int32), len(states)
    )[order]
