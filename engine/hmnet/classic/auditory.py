"""PLP, RASTA-PLP and the modulation spectrogram, from the energies of critical bands."""

import math

import numpy as np

from hmnet._util.arrays import Doubles, Floats
from hmnet._util.jit import kernel
from hmnet.frontend.spectra import FeatureConfig, cepstra_of_lags, project

_ORDER = 12
_RASTA = np.array([[0.2, 0.1, 0, -0.1, -0.2], [1, -0.94, 0, 0, 0]])  # numerator and denominator
_GAIN_SECONDS = (0.16, 0.32)  # the time constants of two gain controls in a row
_MODULATION_HERTZ = 8  # where the slow and the fast band meet


class Auditory:
    """Gives the log power, then each kind of feature that the config names. Filters run on from call to call."""

    def __init__(self, config: FeatureConfig) -> None:
        bands = config.bands
        self._kinds = config.kind.split("+")
        self._equal_loudness = _log_equal_loudness(config.band_edges()[1:-1])
        self._to_lags = np.cos(np.pi / bands * np.outer(range(_ORDER + 1), np.arange(bands) + 0.5)).astype(np.float32)
        self._rasta = _Filter(_RASTA, bands)
        self._started = False
        self._modulations = [_Filter(design(config.frame_rate), bands) for design in (_low_pass, _band_pass)]
        self._gain_decays = np.exp(-1 / (config.frame_rate * np.array(_GAIN_SECONDS)))
        self._gains = np.zeros((len(_GAIN_SECONDS), 2 * bands))

    @staticmethod
    def size(config: FeatureConfig) -> int:
        sizes = {"plp": _ORDER, "rasta": _ORDER, "msg": 2 * config.bands}
        return 1 + sum(sizes[kind] for kind in config.kind.split("+"))

    def push(self, log_bands: Floats) -> Floats:
        parts = [np.logaddexp.reduce(log_bands, axis=1, keepdims=True)]
        if not self._started and len(log_bands):
            self._rasta.inputs[:] = log_bands[0]  # or the level itself would ring for a second
            self._started = True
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


def _log_equal_loudness(hertz: Doubles) -> Floats:
    """Hermansky's curve of the ear's sensitivity."""
    squares = (2 * np.pi * hertz) ** 2
    loudness = (squares + 56.8e6) * squares**2 / ((squares + 6.3e6) ** 2 * (squares + 0.38e9))
    return np.asarray(np.log(loudness), np.float32)


class _Filter:
    """An IIR filter along time, for each band. The rows of `taps` are its numerator and denominator."""

    def __init__(self, taps: Doubles, bands: int) -> None:
        self._taps = taps
        self.inputs = np.zeros((taps.shape[1], bands))  # the newest first
        self._outputs = np.zeros_like(self.inputs)

    def push(self, frames: Floats) -> Floats:
        return _filter(frames, self._taps, self.inputs, self._outputs)


def _low_pass(frame_rate: float) -> Doubles:
    angle = 2 * math.pi * _MODULATION_HERTZ / frame_rate
    damping = math.sin(angle) / math.sqrt(2)
    return _biquad((1 - math.cos(angle)) / 2 * np.array([1, 2, 1]), angle, damping)


def _band_pass(frame_rate: float) -> Doubles:
    """Pass the octave above the low-pass filter."""
    angle = 2 * math.pi * _MODULATION_HERTZ * math.sqrt(2) / frame_rate
    damping = math.sin(angle) / math.sqrt(8)
    return _biquad(damping * np.array([1, 0, -1]), angle, damping)


def _biquad(numerator: Doubles, angle: float, damping: float) -> Doubles:
    denominator = [1 + damping, -2 * math.cos(angle), 1 - damping]
    return np.asarray(np.array([numerator, denominator]) / (1 + damping))


@kernel
def _filter(frames: Floats, taps: Doubles, inputs: Doubles, outputs: Doubles) -> Floats:
    filtered = np.empty_like(frames)
    for frame in range(len(frames)):
        for band in range(frames.shape[1]):
            total = taps[0, 0] * frames[frame, band]
            for lag in range(len(inputs) - 1, 0, -1):
                inputs[lag, band] = inputs[lag - 1, band]
                outputs[lag, band] = outputs[lag - 1, band]
                total += taps[0, lag] * inputs[lag, band] - taps[1, lag] * outputs[lag, band]
            inputs[0, band] = frames[frame, band]
            outputs[0, band] = total
            filtered[frame, band] = total
    return filtered


@kernel
def _control_gain(envelopes: Floats, decays: Doubles, gains: Doubles) -> None:
    """Divide by a running mean of the output, twice. Steady sound is compressed, and onsets stand out."""
    for frame in range(len(envelopes)):
        for band in range(envelopes.shape[1]):
            value = float(envelopes[frame, band])
            for stage in range(len(decays)):
                kept = decays[stage] * gains[stage, band]
                fresh = 1 - decays[stage]
                gains[stage, band] = (kept + math.sqrt(kept**2 + 4 * fresh * abs(value))) / 2 + 1e-12
                value /= gains[stage, band]
            envelopes[frame, band] = value
