"""Synthetic background noise."""

import numpy as np

from hmnet.arrays import Floats

_PERIOD = 1 << 15


def background(length: int, random: np.random.Generator) -> Floats:
    """Return noise of unit power, somewhere between white and brown."""
    spectrum = random.standard_normal(2 * (_PERIOD // 2 + 1), np.float32).view(np.complex64)
    slope = np.arange(40, 40 + len(spectrum), dtype=np.float32) ** np.float32(-random.uniform(0, 1))
    noise = np.fft.irfft(spectrum * slope)
    return np.resize(noise / noise.std(), length).astype(np.float32)


def add_noise(samples: Floats, noise: Floats, snr: float) -> Floats:
    """Add noise at a ratio in decibels, with both powers taken over the whole recording."""
    gain = np.sqrt(float(samples @ samples) / max(float(noise @ noise), 1e-12)) * 10 ** (-snr / 20)
    return np.asarray(samples + np.float32(gain) * noise, np.float32)
