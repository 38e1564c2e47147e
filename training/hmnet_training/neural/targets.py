"""Training targets: the posteriors of all the paths that start each phone near its aligned frame."""

from typing import NamedTuple

import numpy as np

from hmnet.arrays import Floats, Ints
from hmnet.jit import kernel


class Script(NamedTuple):
    """The phones of one row of audio. The first starts at frame 0; the last few may fall past the row's end."""

    entries: Ints  # each phone's first state
    loops: Ints
    earliest: Ints  # frames at which it may start
    latest: Ints


@kernel
def fill_targets(probabilities: Floats, script: Script, targets: Floats) -> None:
    """Add the states' posteriors to `targets`, which is shaped like the network's `probabilities`: (frames, states)."""
    frames, phones = len(probabilities), len(script.entries)
    # Only a narrow band of phones can be under way in any frame.
    low, high = np.zeros(frames, np.int64), np.zeros(frames, np.int64)
    first, stop = 0, 1
    for frame in range(frames):
        while first + 1 < phones and script.latest[first + 1] <= frame:
            first += 1
        while stop < phones and script.earliest[stop] <= frame:
            stop += 1
        low[frame], high[frame] = first, stop

    entering, looping = np.zeros((2, frames, phones))
    entering[0, 0] = 1
    for frame in range(1, frames):
        scale = 0.0
        for phone in range(low[frame], high[frame]):
            if phone > 0:
                before = entering[frame - 1, phone - 1] + looping[frame - 1, phone - 1]
                entering[frame, phone] = before * (probabilities[frame, script.entries[phone]] + 1e-12)
            before = entering[frame - 1, phone] + looping[frame - 1, phone]
            looping[frame, phone] = before * (probabilities[frame, script.loops[phone]] + 1e-12)
            scale += entering[frame, phone] + looping[frame, phone]
        for phone in range(low[frame], high[frame]):
            entering[frame, phone] /= scale
            looping[frame, phone] /= scale

    # Going backwards, a phone's posterior in one frame is divided between its two states by their forward values.
    posteriors = entering[-1] + looping[-1]
    for frame in range(frames - 1, -1, -1):
        for phone in range(low[frame], high[frame]):
            posterior = posteriors[phone]
            entered = posterior * entering[frame, phone] / (entering[frame, phone] + looping[frame, phone] + 1e-300)
            targets[frame, script.entries[phone]] += entered
            targets[frame, script.loops[phone]] += posterior - entered
            posteriors[phone] -= entered
            if phone > 0:
                posteriors[phone - 1] += entered
