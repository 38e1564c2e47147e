"""Writing files so that a crash or a full disk leaves the whole file or none."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from hmnet.errors import HmnetError

_PRIVATE_MODE = 0o600
_SHARED_MODE = 0o666  # before the umask


def write_whole(path: Path, content: str | bytes, *, private: bool = False) -> None:
    """Write bytes, or text as UTF-8, as `whole_file` does."""
    data = content.encode() if isinstance(content, str) else content
    with whole_file(path, private=private) as file:
        file.write(data)


@contextmanager
def whole_file(path: Path, *, private: bool = False) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of `path` if the block succeeds. Otherwise `path` stays as it was.

    Only its owner can read a `private` file. An `OSError` becomes an `HmnetError` that names the path and the cause.
    """
    try:
        if path.exists() and not path.is_file():  # a pipe or a device cannot be replaced
            with path.open("wb") as file:
                yield file
        else:
            with _replacing(Path(os.path.realpath(path)), private) as file:
                yield file
    except OSError as error:
        raise HmnetError(f"cannot write {path}: {error.strerror or error}") from None


@contextmanager
def _replacing(path: Path, private: bool) -> Iterator[BinaryIO]:
    unfinished = path.with_name(f".{os.urandom(8).hex()}.part")
    mode = _PRIVATE_MODE if private else _SHARED_MODE
    try:
        with open(unfinished, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            if not private and path.exists():
                with suppress(OSError):  # some file systems have no modes
                    unfinished.chmod(stat.S_IMODE(path.stat().st_mode))
            yield file
            file.flush()
            os.fsync(file.fileno())  # a full disk may show only now
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)
