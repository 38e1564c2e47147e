"""The front-end: static features, a running mean, and one linear map of neighbouring frames (deltas or LDA)."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from hmnet._util.arrays import Arrays, Floats
from hmnet.frontend.mean import MeanSettings, RunningMean
from hmnet.frontend.spectra import BAND_PROCESSORS, FeatureConfig, project
from hmnet.frontend.window import Window

_FRAMES_AT_ONCE = 256  # keeps the spectra in the CPU's cache
_SPEAKER_FRAMES = 200  # what a speaker's own mean weighs: enough to hold through a sentence


@dataclass(frozen=True)
class FrontEnd:
    analysis: FeatureConfig
    mean: MeanSettings | None = None
    prior_mean: Floats | None = None
    transform: Floats | None = None  # (dimension, span * analysis.size), where the span is an odd number of frames
    spectrum_frames: float | None = None  # see `RunningMean`

    @property
    def span(self) -> int:
        return 1 if self.transform is None else self.transform.shape[1] // self.analysis.size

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
        mean, prior = front_end.mean, front_end.prior_mean
        self._mean = RunningMean(mean, prior, front_end.spectrum_frames) if mean and prior is not None else None
        config = front_end.analysis
        self._band_processor = BAND_PROCESSORS[config.kind](config) if config.has_band_processor else None
        self._samples: Floats | None = None
        self._window = Window(front_end.span // 2, front_end.span // 2)

    def push(self, samples: Floats, *, last: bool = False) -> Floats:
        return self.transform(self.centre(self._measure(samples, last), last=last), last=last)

    def centre(self, statics: Floats, *, last: bool) -> Floats:
        return self._mean.push(statics, last=last) if self._mean else statics

    def _measure(self, samples: Floats, last: bool) -> Floats:
        analysis = self._front_end.analysis
        overhang = analysis.window - analysis.shift
        if self._samples is None:
            self._samples = np.repeat(samples[:1], overhang // 2) if len(samples) else None
        if self._samples is None:
            return np.empty((0, analysis.size), np.float32)
        samples = np.concatenate([self._samples, samples])
        if last:
            samples = np.concatenate([samples, np.repeat(samples[-1:], overhang - overhang // 2)])
        count = max((len(samples) - overhang) // analysis.shift, 0)
        self._samples = None if last else samples[count * analysis.shift :].copy()
        parts = [
            analysis.measure(samples[start * analysis.shift :], min(_FRAMES_AT_ONCE, count - start))
            for start in range(0, count, _FRAMES_AT_ONCE)
        ]
        parts = list(map(self._band_processor.push, parts)) if self._band_processor else parts
        return np.concatenate([np.empty((0, analysis.size), np.float32), *parts])

    def transform(self, statics: Floats, *, last: bool) -> Floats:
        transform, span = self._front_end.transform, self._front_end.span
        if transform is None:
            return statics
        frames = self._window.push(statics, last)
        features = np.empty((max(len(frames) - span + 1, 0), len(transform)), np.float32)
        project(frames, transform, span, features)
        return features
