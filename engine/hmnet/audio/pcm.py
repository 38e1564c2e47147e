"""Raw samples, as arrays or as bytes that arrive in pieces of any size."""

from collections.abc import Callable, Iterator
from typing import Any, Literal, NamedTuple

import numpy as np
import soxr
from numpy.typing import ArrayLike, NDArray

from hmnet._util.arrays import Floats
from hmnet.audio.scale import checked_scale, full_scale
from hmnet.errors import InputError

Encoding = Literal["pcm16", "float32", "mulaw", "alaw"]
MIN_RATE = 4000
MAX_RATE = 384_000
_PIECE = 1 << 17  # samples
_LOUDEST = 1e6  # squares of anything below this stay finite


def as_samples(values: ArrayLike, *, whole: bool = False) -> Floats:
    """Return one channel of floats. Integers are taken as 16-bit.

    Floats on the scale of integers are rescaled if they are a `whole` recording, and otherwise refused.
    """
    array = np.asarray(values)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1 or array.dtype.kind not in "if":
        raise InputError(f"samples must be one channel of floats or 16-bit integers, not {array.dtype} {array.shape}")
    samples = np.ascontiguousarray(array, np.float32)
    if array.dtype.kind == "i":
        samples /= 32768
    if whole and (scale := full_scale(samples)) > 1:
        samples = samples / np.float32(scale)
    peak = np.abs(samples).max(initial=0)
    if not peak < _LOUDEST:
        raise InputError("the audio has samples that are NaN, infinite or far out of range")
    return checked_scale(samples, "the audio") if peak > 1 else samples


def unit_floats(values: NDArray[Any]) -> Floats:
    """Return floats as they are, and integers of any width as floats from -1 to 1."""
    samples = values.astype(np.float32)
    if values.dtype.kind != "f":
        samples /= 2 ** (8 * values.itemsize - 1)
    if values.dtype.kind == "u":
        samples -= 1
    return samples


def _mulaw_table() -> NDArray[np.int16]:
    """The value of each byte in G.711's mu-law."""
    bias = 132
    code = np.arange(256) ^ 0xFF
    exponent = (code >> 4) & 7
    mantissa = code & 15
    magnitude = ((mantissa * 8 + bias) << exponent) - bias
    return np.asarray(np.where(code & 128, -magnitude, magnitude), np.int16)


def _alaw_table() -> NDArray[np.int16]:
    """The value of each byte in G.711's A-law."""
    code = np.arange(256) ^ 0x55
    exponent = (code >> 4) & 7
    mantissa = code & 15
    leading_bit = np.where(exponent, 256, 0)
    magnitude = (leading_bit + mantissa * 16 + 8) << np.maximum(exponent - 1, 0)
    return np.asarray(np.where(code & 128, magnitude, -magnitude), np.int16)


class SampleFormat(NamedTuple):
    """How one sample is stored, and what turns the stored values into linear ones."""

    dtype: str
    expand: Callable[[NDArray[Any]], NDArray[Any]] = np.array


SAMPLE_FORMATS: dict[Encoding, SampleFormat] = {
    "pcm16": SampleFormat("<i2"),
    "float32": SampleFormat("<f4"),
    "mulaw": SampleFormat("u1", _mulaw_table().take),
    "alaw": SampleFormat("u1", _alaw_table().take),
}


class PcmDecoder:
    """Turns bytes into samples, and keeps the bytes of a split sample until the rest arrives."""

    def __init__(self, encoding: Encoding) -> None:
        if encoding not in SAMPLE_FORMATS:
            raise InputError(f"the encoding must be one of {', '.join(SAMPLE_FORMATS)}, not {encoding!r}")
        self._format = SAMPLE_FORMATS[encoding]
        self._rest = b""
        self.sample_size = np.dtype(self._format.dtype).itemsize

    def decode(self, data: bytes) -> NDArray[Any]:
        data = self._rest + data
        count = len(data) // self.sample_size
        self._rest = data[count * self.sample_size :]
        return self._format.expand(np.frombuffer(data, self._format.dtype, count))


class Resampler:
    """Changes the sample rate. Its output does not depend on how the input is divided."""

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
