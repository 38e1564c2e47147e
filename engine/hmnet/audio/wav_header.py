"""The WAV header that some programs put before a live stream of samples."""

import io
import wave

from hmnet.errors import InputError

_MAX_HEADER = 65536


def split_header(data: bytes) -> tuple[int, bytes] | None:
    """Return the rate and the first samples, or None if the header is not complete yet."""
    file = io.BytesIO(data[:4] + b"\xff" * 4 + data[8:])  # a file that is still being written gives its size as 0
    try:
        with wave.open(file) as header:
            if (header.getnchannels(), header.getsampwidth()) == (1, 2):
                return header.getframerate(), data[file.tell() :]
    except (EOFError, wave.Error, RuntimeError):
        if b"data" not in data[:-4] and len(data) < _MAX_HEADER:
            return None
    raise InputError("a WAV file that is streamed must be 16-bit mono PCM")
