"""The HMnet of a network scorer: a phone is one frame in an entry state, then any number in a looping state."""

import numpy as np

from hmnet.acoustic.topology import MAX_PATH, HMnet


def entry_loop_hmnet(phones: int, own_loops: bool) -> HMnet:
    """State p enters phone p; state 0 is the whole pause. The network itself models durations, so moves are free."""
    paths = np.full((phones, MAX_PATH), -1, np.int32)
    paths[:, 0] = range(phones)
    paths[1:, 1] = phones + np.arange(phones - 1) * own_loops
    transitions = np.tile(np.array([0, 0, -np.inf], np.float32), (paths.max() + 1, 1))
    transitions[1:phones] = -np.inf, 0, 0
    triphones = np.broadcast_to(np.arange(phones, dtype=np.int32)[:, None], (phones,) * 3).copy()
    return HMnet(triphones, paths, transitions)
