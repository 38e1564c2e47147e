"""Audio as bytes to send. Only arrays of samples need numpy, which whoever has an array has installed."""

import os
import struct
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, TypeAlias

from hmnet_client.shared import errors

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

Samples: TypeAlias = "ArrayLike | bytes"
Audio: TypeAlias = "str | os.PathLike[str] | IO[bytes] | Samples"

_MAX_FRAME = 1 << 16  # bytes in each message of a stream
_FULL_SCALE = 32768
_AU_HEADER = struct.Struct(">4s5I")  # Sun's AU is the shortest header that carries floats exactly
_AU_UNKNOWN_LENGTH = 0xFFFFFFFF
_AU_FLOATS = 6


def upload_of(audio: Audio, sample_rate: int | None, stack: ExitStack) -> tuple[str, Any]:
    """Return a file's name and contents. A path is sent from disk, not read into memory."""
    if isinstance(audio, str | os.PathLike):
        try:
            return Path(audio).name, stack.enter_context(Path(audio).open("rb"))
        except OSError as error:
            raise errors.InputError(f"cannot read {audio}: {error.strerror}") from None
    if isinstance(audio, bytes) or hasattr(audio, "read"):
        return "the audio", audio
    if sample_rate is None:
        raise errors.InputError("an array of samples needs sample_rate")
    header = _AU_HEADER.pack(b".snd", _AU_HEADER.size, _AU_UNKNOWN_LENGTH, _AU_FLOATS, sample_rate, 1)
    return "the audio", header + _floats(audio).astype(">f4").tobytes()


def frames_of(audio: Samples, encoding: str) -> Iterator[bytes]:
    """Cut a stream's audio into messages."""
    if isinstance(audio, bytes | bytearray | memoryview):
        data = bytes(audio)
    elif encoding == "float32":
        data = _floats(audio).astype("<f4").tobytes()
    elif encoding == "pcm16":
        integers = (_floats(audio) * _FULL_SCALE).round().clip(-_FULL_SCALE, _FULL_SCALE - 1)
        data = integers.astype("<i2").tobytes()
    else:
        raise errors.InputError(f"a stream in {encoding} takes bytes, not samples")
    return (data[start : start + _MAX_FRAME] for start in range(0, len(data), _MAX_FRAME))


def _floats(samples: "ArrayLike") -> "NDArray[Any]":
    try:
        import numpy as np
    except ImportError:
        raise errors.InputError("sending samples needs numpy; without it, send bytes") from None

    array = np.asarray(samples)
    if array.ndim == 0 or array.size != len(array) or array.dtype.kind not in "if" or not np.isfinite(array).all():
        raise errors.InputError(
            f"samples must be one channel of finite floats or 16-bit integers, not {array.dtype} {array.shape}"
        )
    return array / _FULL_SCALE if array.dtype.kind == "i" else array
