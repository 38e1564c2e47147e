"""Finding where each file begins, when several of a kind were joined end to end.

FFmpeg stops at the end of the first such file, or takes the next one's header for damage.
"""

import io
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import IO, NamedTuple

from hmnet.errors import LimitError

_CHUNK = 1 << 20  # bytes searched at once
_OVERLAP = 32  # bytes; more than any signature has
_SMALLEST_FILE = 256  # bytes; each stream of one Ogg file has a first page, and they lie closer than this
_MAX_FILES = 10_000
_ID3_HEADER = 10  # bytes


class _Signature(NamedTuple):
    """What only the start of a file holds. Each has too many fixed bits to turn up by chance."""

    pattern: re.Pattern[bytes]
    offset: int = 0  # bytes from the start of the file


_SIGNATURES = (
    _Signature(re.compile(rb"ID3[\x02-\x04]\x00[\x00\x40\x80][\x00-\x7f]{4}(?:[A-Z][A-Z0-9]{2}|\x00{3})")),
    _Signature(re.compile(rb"(?s)RIFF.{4}WAVE")),
    _Signature(re.compile(rb"OggS\x00\x02\x00{8}")),
    _Signature(re.compile(rb"fLaC[\x00\x80]\x00\x00\x22")),
    _Signature(re.compile(rb"(?s)\x1a\x45\xdf\xa3.{1,8}\x42\x86\x81\x01")),  # Matroska
    _Signature(re.compile(rb"ftyp(?:iso[m2-9]|mp4[12]|M4[AV] |qt  |3gp[4-6])"), offset=4),
)


class Part:
    """A range of a file's bytes that reads as a file of its own."""

    def __init__(self, file: IO[bytes], start: int, stop: int) -> None:
        self.size = stop - start
        self._file = file
        self._start = start
        self._position = 0

    def peek(self, position: int, size: int) -> bytes:
        """Read without moving."""
        self._file.seek(self._start + position)
        return self._file.read(max(min(size, self.size - position), 0))

    def read(self, size: int) -> bytes:
        data = self.peek(self._position, size) if self._position < self.size else b""
        self._position += len(data)
        return data

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        origins = {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: self.size}
        self._position = max(origins[whence] + offset, 0)
        return self._position

    def tell(self) -> int:
        return self._position


def split_joined(file: IO[bytes], path: Path | None) -> list[Part]:
    """Return the files that a file consists of: nearly always one, and none if it is empty."""
    size = file.seek(0, io.SEEK_END)
    if not size:
        return []
    if path and size > _CHUNK:
        starts = _remembered_starts(path.absolute(), size, path.stat().st_mtime_ns)
    else:
        starts = _starts(Part(file, 0, size))
    first, *others = (Part(file, start, stop) for start, stop in pairwise([*starts, size]))
    return [first, *(part for part in others if part.size >= _tag_size(part, 0) + _SMALLEST_FILE)]


@lru_cache(maxsize=64)
def _remembered_starts(path: Path, size: int, modified: int) -> list[int]:
    """A corpus opens a long recording once for each of its utterances."""
    with path.open("rb") as file:
        return _starts(Part(file, 0, size))


def _starts(whole: Part) -> list[int]:
    head = whole.peek(0, _OVERLAP)
    signature = next((each for each in _SIGNATURES if each.pattern.match(head, each.offset)), None)
    if signature is None:
        return [0]
    starts = [0]
    earliest = _SMALLEST_FILE
    for position in _matches(whole, signature):
        if position >= earliest:
            starts.append(position)
        if len(starts) > _MAX_FILES:
            raise LimitError(f"the audio consists of more than {_MAX_FILES} joined files")
        earliest = max(earliest, position + _tag_size(whole, position) + _SMALLEST_FILE)
    return starts


def _matches(whole: Part, signature: _Signature) -> Iterator[int]:
    for offset in range(0, whole.size, _CHUNK):
        for match in signature.pattern.finditer(whole.peek(offset, _CHUNK + _OVERLAP)):
            if match.start() < _CHUNK:
                yield offset + match.start() - signature.offset


def _tag_size(whole: Part, position: int) -> int:
    """Return the size of an ID3 tag here, or 0. Its header ends with the size of the rest, in 7-bit bytes."""
    if whole.peek(position, 3) != b"ID3":
        return 0
    size = 0
    for byte in whole.peek(position + _ID3_HEADER - 4, 4):
        size = size << 7 | byte
    return _ID3_HEADER + size
