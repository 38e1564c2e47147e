"""The HMnet of a network scorer: a phone is one frame in an entry state, then any number in a looping state."""

import numpy as np

from hmnet.acoustic.topology import MAX_PATH, HMnet
from hmnet.arrays import Ints
from hmnet_training.neural.rows import Labels


def entry_loop_hmnet(phones: int) -> HMnet:
    """State p enters phone p; state 0 is the whole pause. The network itself models durations, so moves are free."""
    paths = np.full((phones, MAX_PATH), -1, np.int32)
    paths[:, 0], paths[1:, 1] = range(phones), range(phones, 2 * phones - 1)
    transitions = np.tile(np.array([0, 0, -np.inf], np.float32), (2 * phones - 1, 1))
    transitions[1:phones] = -np.inf, 0, 0
    triphones = np.broadcast_to(np.arange(phones, dtype=np.int32)[:, None], (phones,) * 3).copy()
    return HMnet(triphones, paths, transitions)


def target_states(labels: Labels, hmnet: HMnet, frames: int) -> Ints:
    """Return the state of each frame."""
    kept = np.append(True, (labels.phones[1:] != 0) | (labels.phones[:-1] != 0))
    paths, order = hmnet.paths[labels.phones[kept]], np.arange(kept.sum())
    starts = np.maximum.accumulate(np.rint(labels.starts[kept]) - order) + order  # each phone needs a frame
    current = np.searchsorted(starts, np.arange(frames), "right") - 1
    entering = starts[current] == np.arange(frames)
    return np.asarray(np.where(entering, paths[current, 0], paths[current].max(axis=1)))
