"""Static features of each frame. No frame depends on its neighbours, so chunking cannot change them."""

import math
from functools import lru_cache
from typing import Protocol, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from hmnet._util.arrays import Doubles, Floats, Ints
from hmnet._util.jit import kernel, vector_kernel
from hmnet._util.registry import Registry

_BUILT_IN_KINDS = ("mfcc", "lpc", "log-mel")
_SCALE_POINTS = 4001  # between which a frequency scale is inverted by interpolation


class BandProcessor(Protocol):
    """A registered kind of front-end. It makes static features from the log energies of Bark-scale bands."""

    def __init__(self, config: "FeatureConfig") -> None: ...

    @staticmethod
    def size(config: "FeatureConfig") -> int:
        """Coefficients per frame."""

    def push(self, log_bands: Floats) -> Floats:
        """Take (frames, bands) to (frames, size). State may carry over from one call to the next."""


BAND_PROCESSORS: Registry[type[BandProcessor]] = Registry("hmnet.classic:FRONT_ENDS")


class FeatureConfig(BaseModel):
    """How a frame is measured. The first coefficient of a cepstrum is the log power."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    kind: str = "mfcc"  # built in, or the name of a band processor
    sample_rate: int = Field(16000, ge=4000, le=48000)
    shift: int = Field(160, ge=16, le=1024)  # samples
    window: int = Field(400, ge=64, le=2048)  # samples
    size: int = Field(13, ge=2, le=128)  # coefficients
    bands: int = Field(24, ge=2, le=128)  # of the mel scale, or of the Bark scale for a band processor
    preemphasis: float = Field(0.97, ge=0, le=1)
    floor: float = Field(1e-7, gt=0)  # added to power, so that digital silence has a logarithm

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        if not self.has_band_processor:
            return self
        if self.kind not in BAND_PROCESSORS:
            raise ValueError(f"the kind must be one of {', '.join([*_BUILT_IN_KINDS, *BAND_PROCESSORS])}")
        size = BAND_PROCESSORS[self.kind].size(self)
        if self.size != size:
            raise ValueError(f"with {self.bands} bands, the size of {self.kind} is {size}")
        return self

    @property
    def frame_rate(self) -> float:
        return self.sample_rate / self.shift

    @property
    def has_band_processor(self) -> bool:
        return self.kind not in _BUILT_IN_KINDS

    def measure(self, samples: Floats, count: int) -> Floats:
        """Return the features of `count` frames from sample 0 on; for a band processor, the log bands."""
        frames = np.zeros((count, self.transform_size), np.float32)
        _cut(samples, self.shift, self.taper, np.float32(self.preemphasis), frames)
        features = np.empty((count, self.size), np.float32)
        if self.kind == "lpc":
            cepstra_of_lags(_lags(frames, self.size), self.floor, features)
            return features
        spectra = np.fft.rfft(frames, norm="forward").view(np.float32)  # any other norm runs in double precision
        energies = features if self.kind == "log-mel" else np.empty((count, self.bands), np.float32)
        _band_energies(spectra, *_sparse_bands(self), np.float32(self.floor), energies)
        np.log(energies, out=energies)
        if self.kind == "mfcc":
            project(energies, _cosines(self.size, self.bands), 1, features)
        return energies if self.has_band_processor else features

    @property
    def transform_size(self) -> int:
        return self.window if self.kind != "mfcc" else 1 << (self.window - 1).bit_length()

    @property
    def taper(self) -> Floats:
        return _taper(self.kind, self.window)

    def mel_bands(self, warp: float = 1.0) -> Floats:
        """Return triangles of equal area, shaped (bands, bins). A `warp` above 1 shortens the vocal tract."""
        nyquist = self.sample_rate / 2
        knee = 0.4 * self.sample_rate * min(1, warp)
        hertz = np.linspace(0, nyquist, self.transform_size // 2 + 1)
        edges = np.interp(self.band_edges(), [0, knee, nyquist], [0, knee / warp, nyquist])
        corners = np.lib.stride_tricks.sliding_window_view(edges, 3)
        triangles = [np.interp(hertz, three, [0, 2 / (three[2] - three[0]), 0]) for three in corners]
        return np.array(triangles, np.float32) * np.float32(1 if self.kind == "log-mel" else 100)

    def band_edges(self) -> Doubles:
        """In hertz. Log-mel features use Whisper's scale and range."""
        nyquist = self.sample_rate / 2
        if self.kind == "log-mel":
            band_count = self.size
            hertz = np.linspace(0, nyquist, _SCALE_POINTS)
            scale = _slaney_mels(hertz)
        else:
            band_count = self.bands
            hertz = np.linspace(60, 0.95 * nyquist, _SCALE_POINTS)
            scale = np.arcsinh(hertz / 600) if self.has_band_processor else np.log1p(hertz / 700)  # Bark, or mel
        return np.interp(np.linspace(scale[0], scale[-1], band_count + 2), scale, hertz)


def _slaney_mels(hertz: Doubles) -> Doubles:
    """Linear up to 1 kHz, and logarithmic above."""
    above = 15 + 27 * np.log(np.maximum(hertz, 1) / 1000) / math.log(6.4)
    return np.where(hertz < 1000, hertz * 0.015, above)


@lru_cache
def _taper(kind: str, size: int) -> Floats:
    return (np.hanning(size + 1)[:-1] if kind == "log-mel" else np.hamming(size)).astype(np.float32)


@lru_cache
def _sparse_bands(config: FeatureConfig) -> tuple[Floats, Ints]:
    """Return weights for interleaved real and imaginary parts, and the range in which each band is not zero."""
    weights = np.repeat(config.mel_bands(), 2, axis=1) * np.float32(config.transform_size**2)
    used = weights > 0
    starts = used.argmax(axis=1)
    stops = used.shape[1] - used[:, ::-1].argmax(axis=1)
    return weights, np.stack([starts, stops], axis=1).astype(np.int32)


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
    """Fill each row of `frames` with a window of samples: without its mean, pre-emphasised and tapered."""
    size = len(taper)
    for frame in range(len(frames)):
        raw = samples[frame * shift : frame * shift + size]
        row = frames[frame]
        mean = np.float32(0)
        for n in range(size):
            mean += raw[n]
        offset = mean / np.float32(size) * (np.float32(1) - preemphasis)
        row[0] = (raw[0] - preemphasis * raw[0] - offset) * taper[0]
        for n in range(size - 1):
            row[n + 1] = (raw[n + 1] - preemphasis * raw[n] - offset) * taper[n + 1]


@vector_kernel
def _band_energies(spectra: Floats, weights: Floats, ranges: Ints, floor: np.float32, out: Floats) -> None:
    """Take spectra, shaped (frames, 2 * bins), to power, shaped (frames, bands)."""
    for frame in range(len(spectra)):
        for band in range(len(weights)):
            low, high = ranges[band]
            parts = spectra[frame, low:high]
            weight = weights[band, low:high]
            total = floor
            for n in range(len(parts)):
                total += weight[n] * parts[n] * parts[n]
            out[frame, band] = total


@vector_kernel
def _lags(frames: Floats, count: int) -> Doubles:
    """Return each frame's autocorrelation, shaped (frames, count)."""
    lags = np.empty((len(frames), count))
    for frame in range(len(frames)):
        for lag in range(count):
            row = frames[frame]
            later = frames[frame, lag:]
            total = 0.0
            for n in range(len(later)):
                total += np.float64(row[n]) * later[n]
            lags[frame, lag] = total
    return lags


@kernel
def cepstra_of_lags(autocorrelations: Doubles, floor: float, out: Floats) -> None:
    """Fill in the log power and the LPC cepstrum. Both arrays are shaped (frames, order + 1)."""
    order = out.shape[1] - 1
    predictor, previous, cepstrum = np.zeros((3, order + 1))
    for frame in range(len(out)):
        lags = autocorrelations[frame]
        error = lags[0] * (1 + 1e-6) + floor
        out[frame, 0] = math.log(error)
        for n in range(1, order + 1):  # Levinson-Durbin
            reflection = lags[n]
            for k in range(1, n):
                reflection -= predictor[k] * lags[n - k]
                previous[k] = predictor[k]
            reflection /= error
            predictor[n] = reflection
            for k in range(1, n):
                predictor[k] -= reflection * previous[n - k]
            error *= 1 - reflection * reflection
        for n in range(1, order + 1):
            cepstrum[n] = predictor[n]
            for k in range(1, n):
                cepstrum[n] += k / n * cepstrum[k] * predictor[n - k]
            out[frame, n] = cepstrum[n]
