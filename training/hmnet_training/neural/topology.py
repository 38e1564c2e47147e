"""The HMnet of a network scorer: a phone is one frame in an entry state, then any number in a looping state."""

import numpy as np

from hmnet._util.arrays import Floats, Ints
from hmnet.acoustic.topology import MAX_PATH, HMnet
from hmnet_training.neural.rows import ROW_FRAMES, Labels, Speech, draw_batch


def entry_loop_hmnet(phones: int) -> HMnet:
    """State p enters phone p; state 0 is the whole pause. The network itself models durations, so moves are free."""
    paths = np.full((phones, MAX_PATH), -1, np.int32)
    paths[:, 0], paths[1:, 1] = range(phones), range(phones, 2 * phones - 1)
    transitions = np.tile(np.array([0, 0, -np.inf], np.float32), (2 * phones - 1, 1))
    transitions[1:phones] = -np.inf, 0, 0
    return HMnet.without_context(paths, transitions)


def target_states(labels: Labels, hmnet: HMnet, frames: int) -> Ints:
    """Return the state of each frame."""
    kept = np.append(True, (labels.phones[1:] != 0) | (labels.phones[:-1] != 0))
    paths, order = hmnet.paths[labels.phones[kept]], np.arange(kept.sum())
    starts = np.maximum.accumulate(np.rint(labels.starts[kept]) - order) + order  # each phone needs a frame
    current = np.searchsorted(starts, np.arange(frames), "right") - 1
    entering = starts[current] == np.arange(frames)
    return np.asarray(np.where(entering, paths[current, 0], paths[current].max(axis=1)))


def state_priors(speech: Speech, hmnet: HMnet) -> Floats:
    random = np.random.default_rng(0)
    rows = [row for _ in range(50) for row in draw_batch(speech, 8, random).labels]
    states = np.concatenate([target_states(row, hmnet, ROW_FRAMES) for row in rows])
    counts = np.bincount(states, minlength=hmnet.state_count)
    return np.asarray(np.maximum(counts / counts.sum(), 1e-4), np.float32)
