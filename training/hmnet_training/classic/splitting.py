"""Growing mixtures by splitting Gaussians: evenly, as HTK does, or until all are equally wide (Kosaka, 1992)."""

import heapq
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hmnet._util.arrays import Doubles, Records, offsets_of
from hmnet.acoustic.gmm.gaussian import Mixtures
from hmnet_training.gaussian.estimation import baum_welch, gather
from hmnet_training.gaussian.features import Shard
from hmnet_training.gaussian.model import GaussianModel
from hmnet_training.gaussian.settings import GaussianSettings
from hmnet_training.jobs import Workspace

LADDER = (2, 4, 6, 8, 12, 16, 24, 32, 48, 64)  # Gaussians per state at each stage
_PASSES = 3
_NUDGE = 0.2  # deviations
_LEAST_FRAMES = 20  # for each Gaussian of a state
_NARROWING = 0.1  # of the mean log variance, that doubling a mixture is expected to bring


def grow_by_splitting(
    work: Workspace, shards: list[Shard], model: GaussianModel, settings: GaussianSettings
) -> GaussianModel:
    """Go up stage by stage to the recipe's number of Gaussians."""
    if settings.mixtures <= 1:
        return model
    by_variance = settings.growth == "variance"
    smaller_sizes = [size for size in LADDER if size < settings.mixtures]
    for size in [*smaller_sizes, settings.mixtures]:
        model = work.step(split_mixtures, shards, model, float(size), by_variance, settings.smoothing)
    return model


def split_mixtures(
    shards: Sequence[Shard], model: GaussianModel, mixtures: float, by_variance: bool, smoothing: float
) -> GaussianModel:
    """Go up one stage, to at most twice as many Gaussians."""
    current = model.mixtures
    sizes = np.diff(current.offsets)
    firsts = current.offsets[:-1]
    frames = np.add.reduceat(gather(shards, model).moments[0, :, -1], firsts)
    most = np.clip(frames // _LEAST_FRAMES, sizes, 2 * sizes).astype(int)
    if by_variance:
        widths = np.add.reduceat(current.weights * np.log(current.variances).mean(axis=1), firsts)
        wanted = _widest_first(sizes, most, widths, round(mixtures * len(sizes)))
    else:
        wanted = np.clip(round(mixtures), sizes, most)
    return baum_welch(shards, replace(model, mixtures=_split_heaviest(current, wanted - sizes)), _PASSES, smoothing)


def _widest_first(sizes: Records, most: Records, widths: Doubles, total: int) -> Records:
    """Return each state's number of Gaussians, adding one at a time to the state that is then the widest."""
    wanted = sizes.copy()
    queue = sorted((-widths[state], state) for state in np.flatnonzero(most > sizes))
    while queue and wanted.sum() < total:
        _, state = heapq.heappop(queue)
        wanted[state] += 1
        if wanted[state] < most[state]:
            heapq.heappush(queue, (_NARROWING * np.log2(wanted[state] / sizes[state]) - widths[state], state))
    return wanted


def _split_heaviest(mixtures: Mixtures, added: Records) -> Mixtures:
    """Split the `added` heaviest Gaussians of each state into halves, one to each side of the mean."""
    order = np.lexsort((-mixtures.weights, mixtures.states))
    rank_in_state = np.arange(len(order)) - mixtures.offsets[mixtures.states]
    is_split = rank_in_state < added[mixtures.states]
    copies = np.where(is_split, 2, 1)
    rows = np.repeat(order, copies)
    is_second_half = np.diff(rows, prepend=-1) == 0
    signs = np.where(is_second_half, 1, -1)
    signs[~np.repeat(is_split, copies)] = 0
    means = mixtures.means[rows] + (_NUDGE * signs[:, None] * np.sqrt(mixtures.variances[rows])).astype(np.float32)
    weights = (mixtures.weights[rows] / np.repeat(copies, copies)).astype(np.float32)
    return Mixtures(offsets_of(np.diff(mixtures.offsets) + added), weights, means, mixtures.variances[rows])
