"""Raw samples, as arrays or as bytes that arrive in pieces of any size."""

from collections.abc import Callable, Iterator
from typing import Any, Literal

import numpy as np
import soxr
from numpy.typing import ArrayLike, NDArray

from hmnet._util.arrays import Floats
from hmnet.errors import InputError

Encoding = Literal["pcm16", "float32", "mulaw", "alaw"]
MIN_RATE, MAX_RATE = 4000, 384_000
_PIECE = 1 << 17
_LOUDEST = 1e6  # unscaled 16-bit values pass; squares of anything below this stay finite


def as_samples(values: ArrayLike) -> Floats:
    """Return one channel of floats. Integers are taken as 16-bit."""
    array = np.asarray(values)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1 or array.dtype.kind not in "if":
        raise InputError(f"samples must be one channel of floats or 16-bit integers, not {array.dtype} {array.shape}")
    samples = np.ascontiguousarray(array, np.float32)
    if array.dtype.kind == "i":
        samples /= 32768
    if samples.size and not np.abs(samples).max() < _LOUDEST:
        raise InputError("the audio has samples that are NaN, infinite or far out of range")
    return samples


def _g711_tables() -> tuple[NDArray[np.int16], NDArray[np.int16]]:
    mu, a = np.arange(256) ^ 0xFF, np.arange(256) ^ 0x55
    mu_size = (((mu & 15) * 8 + 132) << ((mu >> 4) & 7)) - 132
    exponent = (a >> 4) & 7
    a_size = ((a & 15) * 16 + np.where(exponent, 264, 8)) << np.maximum(exponent - 1, 0)
    return np.where(mu & 128, -mu_size, mu_size).astype(np.int16), np.where(a & 128, a_size, -a_size).astype(np.int16)


_MULAW, _ALAW = _g711_tables()
_ENCODINGS: dict[Encoding, tuple[str, Callable[[NDArray[Any]], NDArray[Any]]]] = {
    "pcm16": ("<i2", np.asarray),
    "float32": ("<f4", np.array),
    "mulaw": ("u1", _MULAW.take),
    "alaw": ("u1", _ALAW.take),
}


class PcmDecoder:
    """Keeps the bytes of a split sample until the rest arrives."""

    def __init__(self, encoding: Encoding) -> None:
        if encoding not in _ENCODINGS:
            raise InputError(f"the encoding must be one of {', '.join(_ENCODINGS)}, not {encoding!r}")
        dtype, self._expand = _ENCODINGS[encoding]
        self._dtype, self._rest = np.dtype(dtype), b""
        self.sample_size = self._dtype.itemsize

    def decode(self, data: bytes) -> NDArray[Any]:
        data = self._rest + data
        count = len(data) // self.sample_size
        self._rest = data[count * self.sample_size :]
        return self._expand(np.frombuffer(data, self._dtype, count))


class Resampler:
    """Its output does not depend on how the input is divided."""

    def __init__(self, source_rate: int, target_rate: int) -> None:
        if not MIN_RATE <= source_rate <= MAX_RATE:
            raise InputError(f"the sample rate must be from {MIN_RATE} to {MAX_RATE} Hz, not {source_rate}")
        self._stream = soxr.ResampleStream(source_rate, target_rate, 1) if source_rate != target_rate else None

    def push(self, samples: Floats, *, last: bool = False) -> Floats:
        return self._stream.resample_chunk(samples, last) if self._stream else samples


def resample(samples: ArrayLike, source_rate: int, target_rate: int) -> Floats:
    return Resampler(source_rate, target_rate).push(as_samples(samples), last=True)


def pieces(samples: Floats) -> Iterator[Floats]:
    """Cut samples into as many as are best worked on at once."""
    return (samples[start : start + _PIECE] for start in range(0, len(samples), _PIECE))
