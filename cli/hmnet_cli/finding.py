"""Finding the recordings that the arguments name, and giving each a name of its own for its outputs."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from hmnet.audio.suffixes import RECORDING_SUFFIXES
from hmnet.errors import InputError

STANDARD_INPUT = "-"


class Found(NamedTuple):
    """A recording to recognise."""

    audio: str  # its path
    name: str  # of its outputs: a relative path, with slashes and without a format's suffix
    in_folder: bool = False  # it was not named itself


def find_recordings(arguments: Sequence[str]) -> list[Found]:
    """With several arguments, a folder's own name leads the names of its recordings."""
    found = []
    for argument in arguments:
        folder = Path(argument)
        if argument == STANDARD_INPUT or not folder.is_dir():
            found.append(Found(argument, folder.stem))
            continue
        prefix = Path(os.path.abspath(folder)).name if len(arguments) > 1 else ""
        paths = list(_recordings_below(folder, ancestors=frozenset()))
        if not paths:
            raise InputError(f"there are no audio or video files in {folder}")
        for path in paths:
            name = Path(prefix, path.relative_to(folder).with_suffix(""))
            found.append(Found(str(path), name.as_posix(), in_folder=True))
    return _with_distinct_names(found)


def as_file_systems_compare(name: str) -> str:
    """Some take no account of letter case, nor of how a letter is composed."""
    return unicodedata.normalize("NFC", name).casefold()


def _recordings_below(folder: Path, ancestors: frozenset[Path]) -> Iterator[Path]:
    """Links are followed, except in a circle. Hidden files, such as macOS's ._a.wav, are left out."""
    if (real := folder.resolve()) in ancestors:
        return
    try:
        paths = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    except OSError:
        yield folder  # reading it fails again, among the other failures
        return
    for path in paths:
        if os.path.isdir(path):
            yield from _recordings_below(path, ancestors | {real})
        elif path.suffix.lower() in RECORDING_SUFFIXES:
            yield path


def _with_distinct_names(found: list[Found]) -> list[Found]:
    """a/x.wav and b/x.wav become a/x and b/x; x.wav and x.mp3 keep their suffixes."""
    named = list(found)
    for clash in _clashes(named):
        folders = [Path(os.path.abspath(named[number].audio)).parent for number in clash]
        shared = os.path.commonpath(folders)
        for number, folder in zip(clash, folders, strict=True):
            path = folder.relative_to(shared) / named[number].name
            named[number] = named[number]._replace(name=path.as_posix())
    for clash in _clashes(named):
        if len({named[number].audio for number in clash}) > 1:
            for number in clash:
                audio, name, _ = named[number]
                named[number] = named[number]._replace(name=name + Path(audio).suffix)
    return named


def _clashes(found: list[Found]) -> list[list[int]]:
    numbers = defaultdict(list)
    for number, recording in enumerate(found):
        numbers[as_file_systems_compare(recording.name)].append(number)
    return [clash for clash in numbers.values() if len(clash) > 1]
