"""Static features of each frame. No frame depends on its neighbours, so chunking cannot change them."""

import math
from functools import lru_cache
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from hmnet.arrays import Floats, Ints
from hmnet.jit import kernel, vector_kernel


class Analysis(BaseModel):
    """How a frame is measured. The first coefficient of a cepstrum is the log power."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    kind: Literal["mfcc", "lpc", "log-mel"] = "mfcc"
    sample_rate: int = Field(16000, ge=4000, le=48000)
    shift: int = Field(160, ge=16, le=1024)  # samples
    window: int = Field(400, ge=64, le=2048)  # samples
    size: int = Field(13, ge=2, le=128)  # coefficients
    bands: int = Field(24, ge=2, le=128)  # of the mel scale
    preemphasis: float = Field(0.97, ge=0, le=1)
    floor: float = Field(1e-7, gt=0)  # added to power, so that digital silence has a logarithm

    def measure(self, samples: Floats, count: int) -> Floats:
        """Return the features of `count` frames, the first starting at sample 0."""
        frames = np.zeros((count, self.transform_size), np.float32)
        _cut(samples, self.shift, self.taper, np.float32(self.preemphasis), frames)
        features = np.empty((count, self.size), np.float32)
        if self.kind == "lpc":
            _lpc_cepstra(frames, self.floor, features)
            return features
        spectra = np.fft.rfft(frames, norm="forward").view(np.float32)  # any other norm runs in double precision
        energies = features if self.kind == "log-mel" else np.empty((count, self.bands), np.float32)
        _band_energies(spectra, *_sparse_bands(self), np.float32(self.floor), energies)
        np.log(energies, out=energies)
        if self.kind == "mfcc":
            project(energies, _cosines(self.size, self.bands), 1, features)
        return features

    @property
    def transform_size(self) -> int:
        return self.window if self.kind != "mfcc" else 1 << (self.window - 1).bit_length()

    @property
    def taper(self) -> Floats:
        return _taper(self.kind, self.window)

    def mel_bands(self, warp: float = 1.0) -> Floats:
        """Return triangles of equal area, shaped (bands, bins). Log-mel features use Whisper's scale and range.

        A `warp` above 1 makes the speaker's vocal tract seem shorter.
        """
        nyquist, slaney = self.sample_rate / 2, self.kind == "log-mel"
        hertz = np.linspace(0, nyquist, self.transform_size // 2 + 1)
        grid = np.linspace(0, nyquist, 4001) if slaney else np.linspace(60, 0.95 * nyquist, 4001)
        if slaney:
            mels = np.where(grid < 1000, grid * 0.015, 15 + 27 * np.log(np.maximum(grid, 1) / 1000) / math.log(6.4))
        else:
            mels = np.log1p(grid / 700)
        count = self.size if slaney else self.bands
        edges = np.interp(np.linspace(mels[0], mels[-1], count + 2), mels, grid)
        knee = 0.8 * nyquist * min(1, warp)
        edges = np.interp(edges, [0, knee, nyquist], [0, knee / warp, nyquist])
        triangles = [np.interp(hertz, edges[n : n + 3], [0, 2 / (edges[n + 2] - edges[n]), 0]) for n in range(count)]
        return np.array(triangles, np.float32) * np.float32(1 if slaney else 100)


@lru_cache
def _taper(kind: str, size: int) -> Floats:
    return (np.hanning(size + 1)[:-1] if kind == "log-mel" else np.hamming(size)).astype(np.float32)


@lru_cache
def _sparse_bands(analysis: Analysis) -> tuple[Floats, Ints]:
    """Return weights for interleaved real and imaginary parts, and the range in which each band is not zero."""
    weights = np.repeat(analysis.mel_bands(), 2, axis=1) * np.float32(analysis.transform_size**2)
    used = weights > 0
    return weights, np.stack([used.argmax(1), used.shape[1] - used[:, ::-1].argmax(1)], 1).astype(np.int32)


@lru_cache
def _cosines(size: int, bands: int) -> Floats:
    basis = np.cos(np.pi / bands * np.outer(np.arange(size), np.arange(bands) + 0.5))
    return np.asarray(basis / bands, np.float32)


@vector_kernel
def project(rows: Floats, matrix: Floats, span: int, out: Floats) -> None:
    """Multiply each run of `span` rows by a matrix. BLAS would round differently for each number of rows."""
    for frame in range(len(out)):
        joined = rows[frame : frame + span].reshape(-1)
        for output in range(len(matrix)):
            total = np.float32(0)
            for n in range(len(joined)):
                total += matrix[output, n] * joined[n]
            out[frame, output] = total


@vector_kernel
def _cut(samples: Floats, shift: int, taper: Floats, preemphasis: np.float32, frames: Floats) -> None:
    size = len(taper)
    for frame in range(len(frames)):
        raw, row = samples[frame * shift : frame * shift + size], frames[frame]
        mean = np.float32(0)
        for n in range(size):
            mean += raw[n]
        offset = mean / np.float32(size) * (np.float32(1) - preemphasis)
        row[0] = (raw[0] - preemphasis * raw[0] - offset) * taper[0]
        for n in range(size - 1):
            row[n + 1] = (raw[n + 1] - preemphasis * raw[n] - offset) * taper[n + 1]


@vector_kernel
def _band_energies(spectra: Floats, weights: Floats, ranges: Ints, floor: np.float32, out: Floats) -> None:
    for frame in range(len(spectra)):
        for band in range(len(weights)):
            low, high = ranges[band]
            parts, weight, total = spectra[frame, low:high], weights[band, low:high], floor
            for n in range(len(parts)):
                total += weight[n] * parts[n] * parts[n]
            out[frame, band] = total


@kernel
def _lpc_cepstra(frames: Floats, floor: float, out: Floats) -> None:
    order = out.shape[1] - 1
    lags, predictor, previous, cepstrum = np.zeros((4, order + 1))
    for frame in range(len(frames)):
        row = frames[frame]
        for lag in range(order + 1):
            lags[lag] = 0.0
            for n in range(len(row) - lag):
                lags[lag] += float(row[n]) * row[n + lag]
        error = lags[0] * (1 + 1e-6) + floor
        out[frame, 0] = math.log(error)
        for n in range(1, order + 1):  # Levinson-Durbin
            reflection = lags[n]
            for k in range(1, n):
                reflection -= predictor[k] * lags[n - k]
                previous[k] = predictor[k]
            predictor[n] = reflection = reflection / error
            for k in range(1, n):
                predictor[k] -= reflection * previous[n - k]
            error *= 1 - reflection * reflection
        for n in range(1, order + 1):
            cepstrum[n] = predictor[n]
            for k in range(1, n):
                cepstrum[n] += k / n * cepstrum[k] * predictor[n - k]
            out[frame, n] = cepstrum[n]
