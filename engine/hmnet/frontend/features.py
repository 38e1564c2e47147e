"""The front-end: static features, a running mean, and one linear map of neighbouring frames (deltas or LDA)."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from hmnet._util.arrays import Arrays, Flags, Floats
from hmnet.frontend.mean import MeanSettings, RunningMean
from hmnet.frontend.spectra import BAND_PROCESSORS, FeatureConfig, project
from hmnet.frontend.window import Window

_FRAMES_AT_ONCE = 256  # keeps the spectra in the CPU's cache
_SPEAKER_FRAMES = 200  # what a speaker's own mean weighs: enough to hold through a sentence


@dataclass(frozen=True)
class FrontEnd:
    """A model's settings and arrays for making features. `FeatureStream` holds the state."""

    analysis: FeatureConfig
    mean: MeanSettings | None = None
    prior_mean: Floats | None = None
    transform: Floats | None = None  # (dimension, span * analysis.size), where the span is an odd number of frames
    spectrum_frames: float | None = None  # see `RunningMean`

    @property
    def span(self) -> int:
        return 1 if self.transform is None else self.transform.shape[1] // self.analysis.size

    @property
    def look_ahead(self) -> int:
        """How many later frames must have been measured before a frame's features are ready."""
        return self.span // 2 + (self.mean.look_ahead if self.mean else 0)

    @property
    def dimension(self) -> int:
        return self.analysis.size if self.transform is None else len(self.transform)

    def features(self, samples: Floats) -> Floats:
        return FeatureStream(self).push(samples, last=True)

    def for_speaker(self, mean: Floats | None, frames: float = _SPEAKER_FRAMES) -> Self:
        """Start from a known mean of the spectrum and leave it only slowly. The level is followed as usual."""
        if mean is None or self.prior_mean is None:
            return self
        return replace(self, prior_mean=np.append(self.prior_mean[:1], mean[1:]), spectrum_frames=frames)

    def to_arrays(self) -> Arrays:
        arrays = {"prior_mean": self.prior_mean, "transform": self.transform}
        return {name: array for name, array in arrays.items() if array is not None}

    @classmethod
    def from_arrays(cls, arrays: Arrays, analysis: FeatureConfig, mean: MeanSettings | None) -> Self:
        prior = arrays["prior_mean"].astype(np.float32).reshape(analysis.size) if mean else None
        transform = arrays["transform"].astype(np.float32) if "transform" in arrays else None
        if transform is not None and (transform.ndim != 2 or transform.shape[1] % (2 * analysis.size) != analysis.size):
            raise ValueError("the feature transform does not fit the front-end")
        if not all(np.isfinite(array).all() for array in (prior, transform) if array is not None):
            raise ValueError("the front-end's arrays are not finite")
        if analysis.shift > analysis.window:
            raise ValueError("the frame shift is longer than the window")
        return cls(analysis, mean, prior, transform)


class FeatureStream:
    """Frame t is centred on the middle of the t-th shift. After `last`, a new run of frames keeps the mean."""

    def __init__(self, front_end: FrontEnd) -> None:
        self._front_end = front_end
        self._mean = None
        if front_end.mean and front_end.prior_mean is not None:
            self._mean = RunningMean(front_end.mean, front_end.prior_mean, front_end.spectrum_frames)
        config = front_end.analysis
        self._band_processor = BAND_PROCESSORS[config.kind](config) if config.has_band_processor else None
        self._samples: Floats | None = None  # those that the next frame starts with; None before a run
        self._window = Window(front_end.span // 2, front_end.span // 2)

    def push(self, samples: Floats, *, last: bool = False) -> Floats:
        statics = self.measure(samples, last=last)
        return self.transform(self.centre(statics, last=last), last=last)

    def centre(self, statics: Floats, *, last: bool, tones: Flags | None = None) -> Floats:
        return self._mean.push(statics, last=last, tones=tones) if self._mean else statics

    def measure(self, samples: Floats, *, last: bool) -> Floats:
        config = self._front_end.analysis
        parts = [np.empty((0, config.size), np.float32)]
        overhang = config.window - config.shift
        if self._samples is None:
            if not len(samples):
                return parts[0]
            self._samples = np.repeat(samples[:1], overhang // 2)
        samples = np.concatenate([self._samples, samples])
        if last:
            samples = np.concatenate([samples, np.repeat(samples[-1:], overhang - overhang // 2)])
        count = max((len(samples) - overhang) // config.shift, 0)
        self._samples = None if last else samples[count * config.shift :].copy()
        for start in range(0, count, _FRAMES_AT_ONCE):
            part = config.measure(samples[start * config.shift :], min(_FRAMES_AT_ONCE, count - start))
            parts.append(self._band_processor.push(part) if self._band_processor else part)
        return np.concatenate(parts)

    def transform(self, statics: Floats, *, last: bool) -> Floats:
        transform = self._front_end.transform
        span = self._front_end.span
        if transform is None:
            return statics
        frames = self._window.push(statics, last)
        features = np.empty((max(len(frames) - span + 1, 0), len(transform)), np.float32)
        project(frames, transform, span, features)
        return features
