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
    mixtures, _ = _join(voice_sets, np.where(weights >= _LEAST_WEIGHT, weights, 0))
    return mixtures


def _join(voice_sets: Sequence[Mixtures], weights: Doubles) -> tuple[Mixtures, Ints]:
    """Return one model whose states hold the Gaussians of every set with any weight, and the set of each Gaussian."""
    used = np.flatnonzero(weights).tolist()
    states = voice_sets[0].states
    by_state = np.argsort(np.tile(states, len(used)), kind="stable")

    def joined(arrays: Sequence[Floats]) -> Floats:
        return np.concatenate(arrays)[by_state].astype(np.float32)

    mixtures = Mixtures(
        offsets=offsets_of(len(used) * np.diff(voice_sets[0].offsets)),
        weights=joined([voice_sets[n].weights * weights[n] / weights.sum() for n in used]),
        means=joined([voice_sets[n].means for n in used]),
        variances=joined([voice_sets[n].variances for n in used]),
    )
    owners = np.repeat(np.array(used, np.int32), len(states))
    return mixtures, owners[by_state]
