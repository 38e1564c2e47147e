"""Reading the text files that users supply."""

import gzip
import lzma
import zlib
from collections.abc import Callable
from pathlib import Path

from ..errors import InputError  # relative, because the client's wheel holds a copy of this module

_DECOMPRESSORS: dict[str, Callable[[bytes], bytes]] = {".gz": gzip.decompress, ".xz": lzma.decompress}


def decode_text(data: bytes, name: str) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{name}, line {line}: not UTF-8 (Shift_JIS or UTF-16?); save it as UTF-8") from None


def read_text(path: Path) -> str:
    """Read a UTF-8 file, which may be compressed as .gz or .xz."""
    try:
        data = _DECOMPRESSORS.get(path.suffix.lower(), bytes)(path.read_bytes())
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from None
    return decode_text(data, str(path))
