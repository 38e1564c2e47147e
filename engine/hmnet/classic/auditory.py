"""PLP, RASTA-PLP and the modulation spectrogram, from the energies of critical bands."""

import math

import numpy as np

from hmnet._util.arrays import Doubles, Floats
from hmnet._util.jit import kernel
from hmnet.frontend.spectra import FeatureConfig, cepstra_of_lags, project

_ORDER = 12
_RASTA = np.array([[0.2, 0.1, 0, -0.1, -0.2], [1, -0.94, 0, 0, 0]])  # numerator and denominator
_GAIN_SECONDS = (0.16, 0.32)
_MODULATION_HERTZ = 8  # where the slow and the fast band meet


class Auditory:
    """Gives the log power, then each of the analysis's kinds of feature. Filters run on from one call to the next."""

    def __init__(self, analysis: FeatureConfig) -> None:
        self._kinds, bands, rate = analysis.kind.split("+"), analysis.bands, analysis.sample_rate / analysis.shift
        squares = (2 * np.pi * analysis.band_edges()[1:-1]) ** 2
        loudness = (squares + 56.8e6) * squares**2 / ((squares + 6.3e6) ** 2 * (squares + 0.38e9))
        self._equal_loudness = np.log(loudness).astype(np.float32)
        self._to_lags = np.cos(np.pi / bands * np.outer(range(_ORDER + 1), np.arange(bands) + 0.5)).astype(np.float32)
        self._rasta, self._started = _Filter(_RASTA, bands), False
        self._modulations = [_Filter(_biquad(rate, fast), bands) for fast in (False, True)]
        self._gain_decays, self._gains = np.exp(-1 / (rate * np.array(_GAIN_SECONDS))), np.zeros((2, 2 * bands))

    @staticmethod
    def size(config: FeatureConfig) -> int:
        sizes = {"plp": _ORDER, "rasta": _ORDER, "msg": 2 * config.bands}
        return 1 + sum(sizes[kind] for kind in config.kind.split("+"))

    def push(self, log_bands: Floats) -> Floats:
        parts = [np.logaddexp.reduce(log_bands, axis=1, keepdims=True)]
        if not self._started and len(log_bands):
            self._rasta.inputs[:], self._started = log_bands[0], True  # or the level itself would ring for a second
        for kind in self._kinds:
            if kind == "msg":
                amplitudes = np.exp(log_bands / 2)
                envelopes = np.hstack([band.push(amplitudes) for band in self._modulations])
                _control_gain(envelopes, self._gain_decays, self._gains)
                parts.append(envelopes)
            else:
                parts.append(self._plp(self._rasta.push(log_bands) if kind == "rasta" else log_bands))
        return np.hstack(parts)

    def _plp(self, log_bands: Floats) -> Floats:
        """Fit poles to the cube root of the spectrum as the ear weights it."""
        lags, cepstra = np.empty((2, len(log_bands), _ORDER + 1), np.float32)
        project(np.exp((log_bands + self._equal_loudness) / 3), self._to_lags, 1, lags)
        cepstra_of_lags(lags.astype(np.float64), 1e-12, cepstra)
        return np.asarray(cepstra[:, 1:])


class _Filter:
    def __init__(self, taps: Doubles, bands: int) -> None:
        self._taps, (self.inputs, self._outputs) = taps, np.zeros((2, taps.shape[1], bands))

    def push(self, frames: Floats) -> Floats:
        return _filter(frames, self._taps, self.inputs, self._outputs)


def _biquad(frame_rate: float, fast: bool) -> Doubles:
    """Return a low-pass filter, or a band-pass filter for the octave above it."""
    angle = 2 * math.pi * _MODULATION_HERTZ * math.sqrt(1 + fast) / frame_rate
    damping, cosine = math.sin(angle) / math.sqrt(8 if fast else 2), math.cos(angle)
    numerator = damping * np.array([1, 0, -1]) if fast else (1 - cosine) / 2 * np.array([1, 2, 1])
    return np.asarray(np.array([numerator, [1 + damping, -2 * cosine, 1 - damping]]) / (1 + damping))


@kernel
def _filter(frames: Floats, taps: Doubles, inputs: Doubles, outputs: Doubles) -> Floats:
    filtered = np.empty_like(frames)
    for frame in range(len(frames)):
        for band in range(frames.shape[1]):
            total = taps[0, 0] * frames[frame, band]
            for lag in range(len(inputs) - 1, 0, -1):
                inputs[lag, band], outputs[lag, band] = inputs[lag - 1, band], outputs[lag - 1, band]
                total += taps[0, lag] * inputs[lag, band] - taps[1, lag] * outputs[lag, band]
            inputs[0, band], outputs[0, band], filtered[frame, band] = frames[frame, band], total, total
    return filtered


@kernel
def _control_gain(envelopes: Floats, decays: Doubles, gains: Doubles) -> None:
    """Divide by a running mean of the output, twice. Steady sound is compressed, and onsets stand out."""
    for frame in range(len(envelopes)):
        for band in range(envelopes.shape[1]):
            value = float(envelopes[frame, band])
            for stage in range(len(decays)):
                kept, fresh = decays[stage] * gains[stage, band], 1 - decays[stage]
                gains[stage, band] = (kept + math.sqrt(kept**2 + 4 * fresh * abs(value))) / 2 + 1e-12
                value /= gains[stage, band]
            envelopes[frame, band] = value
