"""Whisper's log-mel features of one clip."""

import numpy as np

from hmnet._util.arrays import Floats
from hmnet.frontend.spectra import FeatureConfig

_DECADES = 8  # of power between the loudest band and the floor
_PEAK = 1.0  # log10 of the loudest band's power
SILENCE = (_PEAK - _DECADES + 4) / 4  # the features of padding


def log_mel(samples: Floats, bands: int) -> Floats:
    """Return an even number of frames of 10 ms, shaped (frames, bands).

    Whisper's floor follows the loudest band. Every clip is brought to one loudness, so that they all share a floor,
    and with it the padding that was encoded in advance.
    """
    config = FeatureConfig(kind="log-mel", size=bands, preemphasis=0, floor=1e-20)
    count = len(samples) // (2 * config.shift) * 2
    centred = np.pad(samples, config.window // 2)
    log_power = config.measure(centred, count) / np.float32(np.log(10))
    relative = np.maximum(log_power - log_power.max(), -_DECADES)
    return np.asarray((relative + _PEAK + 4) / 4, np.float32)
