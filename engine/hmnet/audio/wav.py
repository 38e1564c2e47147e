"""The chunks of a WAV file, for the two jobs that FFmpeg leaves: a stale header, and a header on a live stream."""

import re
import struct
from collections.abc import Callable, Iterator
from typing import NamedTuple

Peek = Callable[[int, int], bytes]  # the bytes at a position, up to a size

RIFF_HEADER = 12  # bytes
_CHUNK_HEADER = struct.Struct("<4sI")
_CHUNK_NAME = re.compile(rb"[A-Za-z_][A-Za-z0-9_ ]{3}")
_MAX_CHUNKS = 1000


class Chunk(NamedTuple):
    """Where one chunk's content lies, in bytes."""

    name: bytes
    start: int
    size: int


def is_wav(head: bytes) -> bool:
    return head.startswith((b"RIFF", b"RF64")) and head[8:RIFF_HEADER] == b"WAVE"


def chunks(peek: Peek) -> Iterator[Chunk]:
    position = RIFF_HEADER
    for _ in range(_MAX_CHUNKS):
        chunk = _chunk_at(peek, position)
        if chunk is None:
            return
        yield chunk
        position = chunk.start + chunk.size + chunk.size % 2


def understates_length(peek: Peek, file_size: int) -> bool:
    """Tell whether samples go on past the end that the header states, as when a recorder dies."""
    data = next((chunk for chunk in chunks(peek) if chunk.name == b"data"), None)
    if data is None:
        return False
    end = data.start + data.size
    if end + _CHUNK_HEADER.size > file_size:
        return False
    # Writers disagree on whether an odd size is padded.
    return not any(_is_metadata(peek, position, file_size) for position in (end, end + data.size % 2))


def _is_metadata(peek: Peek, position: int, file_size: int) -> bool:
    if peek(position, 3) in (b"ID3", b"TAG"):
        return True
    chunk = _chunk_at(peek, position)
    if chunk is None or not _CHUNK_NAME.fullmatch(chunk.name):
        return False
    return chunk.start + chunk.size <= file_size


def _chunk_at(peek: Peek, position: int) -> Chunk | None:
    header = peek(position, _CHUNK_HEADER.size)
    if len(header) < _CHUNK_HEADER.size:
        return None
    name, size = _CHUNK_HEADER.unpack(header)
    return Chunk(name, position + _CHUNK_HEADER.size, size)
