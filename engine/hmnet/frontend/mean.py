"""Subtracting a running mean, which removes the microphone and the level without waiting for the end."""

import math
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from hmnet._util.arrays import Doubles, Flags, Floats
from hmnet._util.jit import kernel


class MeanSettings(BaseModel):
    """Frames are weighted by loudness, so the mean is that of the speech however much silence surrounds it."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    look_ahead: int = Field(10, ge=0, le=1000)  # frames
    memory: float = Field(2000, ge=1)  # frames
    emphasis: float = Field(0.3, ge=0, le=1)  # a frame weighs its power to this exponent
    prior_frames: float = Field(10, gt=0)  # what the mean of the training data weighs, in loudest frames
    # How far below the prior's log power the loudest frame is at least assumed to be.
    quiet_speech: float = Field(5, ge=-50, le=50)


def speech_mean(statics: Floats, emphasis: float) -> Floats:
    """Return the mean of whole recordings, with frames weighted as the running mean weights them."""
    return np.asarray(np.average(statics, 0, np.exp(emphasis * statics[:, 0])), np.float32)


class _Weighting(NamedTuple):
    """`MeanSettings`, as the kernel takes them."""

    emphasis: float
    decay: float  # per frame
    prior_frames: Doubles  # (coefficients,)
    least_peak: float  # the weight that the loudest frame is at least assumed to have


class RunningMean:
    """Subtracts from each frame the weighted mean of those up to `look_ahead` frames after it."""

    def __init__(self, settings: MeanSettings, prior: Floats, spectrum_frames: float | None = None) -> None:
        """`spectrum_frames` takes the place of the settings' `prior_frames` for all but the log power."""
        prior_frames = np.full(len(prior), spectrum_frames or settings.prior_frames, np.float64)
        prior_frames[0] = settings.prior_frames
        self._weighting = _Weighting(
            emphasis=settings.emphasis,
            decay=1 - 1 / settings.memory,
            prior_frames=prior_frames,
            least_peak=math.exp(-settings.emphasis * settings.quiet_speech),
        )
        self._look_ahead = settings.look_ahead
        self._prior = prior
        self._sums = np.zeros(len(prior) + 2)
        self._waiting = np.empty((0, len(prior)), np.float32)

    def push(self, statics: Floats, *, last: bool, tones: Flags | None = None) -> Floats:
        """A flag in `tones` takes the frame `look_ahead` before its own out of the mean again."""
        if tones is None:
            tones = np.zeros(len(statics), np.bool_)
        frames = np.concatenate([self._waiting, statics])
        ready = len(frames) if last else max(len(frames) - self._look_ahead, 0)
        out = np.empty((ready, frames.shape[1]), np.float32)
        _subtract(frames, tones, self._look_ahead, self._weighting, self._prior, self._sums, out)
        self._waiting = frames[ready:]
        return out


@kernel
def _subtract(
    frames: Floats,  # (frames, coefficients)
    tones: Flags,  # for the last of them, which are not yet in the sums
    look_ahead: int,
    weighting: _Weighting,
    prior: Floats,  # (coefficients,)
    sums: Doubles,  # (coefficients + 2,) weighted features, then the total weight and the greatest weight
    out: Floats,  # (frames that are ready, coefficients)
) -> None:
    emphasis, decay, prior_frames, least_peak = weighting
    counted = len(frames) - len(tones)
    size = len(prior)
    total = size
    greatest = size + 1
    for newest in range(counted, max(len(frames), len(out) + look_ahead)):
        if newest < len(frames):
            weight = math.exp(emphasis * (frames[newest, 0] - prior[0]))
            for n in range(size):
                sums[n] = sums[n] * decay + weight * frames[newest, n]
            sums[total] = sums[total] * decay + weight
            sums[greatest] = max(sums[greatest] * decay, weight)
        frame = newest - look_ahead
        if 0 <= frame < len(out):
            peak = max(sums[greatest], least_peak)
            for n in range(size):
                prior_weight = prior_frames[n] * peak
                mean = (sums[n] + prior_weight * prior[n]) / (sums[total] + prior_weight)
                out[frame, n] = frames[frame, n] - mean
            if newest < len(frames) and tones[newest - counted]:
                weight = math.exp(emphasis * (frames[frame, 0] - prior[0])) * decay**look_ahead
                for n in range(size):
                    sums[n] -= weight * frames[frame, n]
                sums[total] -= weight
