"""The HMnet of a network scorer: a phone is one frame in an entry state, then any number in a looping state."""

from itertools import islice

import numpy as np

from hmnet._util.arrays import Ints
from hmnet.acoustic.topology import MAX_PATH, HMnet
from hmnet_training.gaussian.features import PAUSE_PHONE
from hmnet_training.neural.clips import AlignedClips
from hmnet_training.neural.rows import ROW_FRAMES, Labels, draw_batches

_PRIOR_BATCHES = 50
_PRIOR_BATCH_ROWS = 8


def entry_loop_hmnet(phones: int) -> HMnet:
    """State p enters phone p; state 0 is the whole pause. The network itself models durations, so moves are free."""
    states = 2 * phones - 1
    paths = np.full((phones, MAX_PATH), -1, np.int32)
    paths[:, 0] = range(phones)
    paths[1:, 1] = range(phones, states)
    transitions = np.empty((states, 3), np.float32)
    transitions[:] = 0, 0, -np.inf  # stay or step
    transitions[1:phones] = -np.inf, 0, 0  # entry states step, or skip the loop
    return HMnet.without_context(paths, transitions)


def target_states(labels: Labels, hmnet: HMnet, frames: int) -> Ints:
    """Return the state of each frame."""
    is_pause = labels.phones == PAUSE_PHONE
    continues_pause = np.append(False, is_pause[1:] & is_pause[:-1])
    paths = hmnet.paths[labels.phones[~continues_pause]]
    starts = np.rint(labels.starts[~continues_pause])
    order = np.arange(len(starts))
    starts = np.maximum.accumulate(starts - order) + order  # each phone needs a frame

    current = np.searchsorted(starts, np.arange(frames), "right") - 1
    entering = starts[current] == np.arange(frames)
    return np.asarray(np.where(entering, paths[current, 0], paths[current].max(axis=1)))


def count_states(clips: AlignedClips, hmnet: HMnet) -> Ints:
    """Return each state's number of frames in a sample of rows such as training draws."""
    counts = np.zeros(hmnet.state_count, np.int32)
    for batch in islice(draw_batches(clips, _PRIOR_BATCH_ROWS), _PRIOR_BATCHES):
        for labels in batch.labels:
            counts += np.bincount(target_states(labels, hmnet, ROW_FRAMES), minlength=hmnet.state_count)
    return counts
