"""Mixing channels into one."""

import numpy as np

from hmnet._util.arrays import Floats

_REVERSED = -0.25  # a channel's product with the first, over the first's energy


class Mixer:
    """Takes the mean of the channels. One wired in reverse would cancel its twin, so it is turned the right way up."""

    def __init__(self, channels: int) -> None:
        self._products = np.zeros(channels)  # (channels,): each with the first, summed over what has been observed

    def observe(self, samples: Floats) -> None:
        """Learn the channels' polarity from samples shaped (samples, channels)."""
        self._products += samples[:, 0].astype(np.float64) @ samples

    def mix(self, samples: Floats) -> Floats:
        signs = np.where(self._products < _REVERSED * self._products[0], -1, 1)
        weights = (signs / len(signs)).astype(np.float32)
        return samples @ weights
