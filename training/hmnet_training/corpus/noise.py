"""Synthetic background noise, and a telephone line."""

import numpy as np

from hmnet._util.arrays import Floats
from hmnet.audio.pcm import PcmDecoder, as_samples, resample

TELEPHONE_RATE = 8000
_PERIOD = 1 << 15  # samples, after which the noise repeats
_CORNER_BIN = 40  # below it, the spectrum stops rising


def background(length: int, random: np.random.Generator) -> Floats:
    """Return noise of unit power, somewhere between white and brown."""
    bins = _PERIOD // 2 + 1
    spectrum = random.standard_normal(2 * bins, np.float32).view(np.complex64)
    exponent = np.float32(-random.uniform(0, 1))
    slope = np.arange(_CORNER_BIN, _CORNER_BIN + bins, dtype=np.float32) ** exponent
    noise = np.fft.irfft(spectrum * slope)
    return np.resize(noise / noise.std(), length).astype(np.float32)


def add_noise(samples: Floats, noise: Floats, snr: float) -> Floats:
    """Add noise at a ratio in decibels, with both powers taken over the whole recording."""
    power_ratio = float(samples @ samples) / max(float(noise @ noise), 1e-12)
    gain = np.sqrt(power_ratio) * 10 ** (-snr / 20)
    return np.asarray(samples + np.float32(gain) * noise, np.float32)


def through_telephone(samples: Floats, rate: int) -> Floats:
    """Keep 300 to 3,400 Hz, and round to the levels of mu-law."""
    samples = resample(samples, rate, TELEPHONE_RATE)
    size = 1 << len(samples).bit_length()
    gains = np.interp(np.fft.rfftfreq(size, 1 / TELEPHONE_RATE), [200, 300, 3400, 3600], [0, 1, 1, 0])
    narrow = np.fft.irfft(np.fft.rfft(samples, size) * gains)[: len(samples)]
    levels = np.unique(as_samples(PcmDecoder("mulaw").decode(bytes(range(256)))))
    thresholds = (levels[1:] + levels[:-1]) / 2
    return np.asarray(levels[np.searchsorted(thresholds, narrow)])
