"""Putting a model into a folder of models, so that readers see the old one or the new one and never a part."""

import hashlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import safetensors.numpy
from filelock import FileLock

from hmnet._util.arrays import Arrays
from hmnet._util.files import write_whole
from hmnet.errors import InputError
from hmnet.model.card import Card, Part
from hmnet.model.loading import load_model, read_card
from hmnet.model.model import Model
from hmnet.model.store import BUNDLED, CARD_FILE, SHARED_FOLDER, file_name

_LOCK_FILE = ".publishing.lock"
_CHECKSUM_DIGITS = 16  # in a file's name


class Published(NamedTuple):
    """A model on disk, in a form that is cheap to hash and to send to workers."""

    folder: Path
    version: str  # so that steps are repeated when it is published again

    @classmethod
    def at(cls, folder: Path) -> Self:
        return cls(folder.absolute(), read_card(folder).version)

    def load(self) -> Model:
        return _load(self)


@lru_cache(1)
def _load(model: Published) -> Model:
    return load_model(model.folder, download=True)


def check_name_is_free(name: str, models: Path) -> None:
    if (models / name / CARD_FILE).exists():
        raise InputError(f"{models} already has a model named {name}; choose another --name, or add --force")
    if (BUNDLED / name / CARD_FILE).exists():
        raise InputError(f"this would hide the bundled model {name}; choose another --name, or add --force")


def publish(
    card: Card,
    parts: Mapping[Part, Arrays],
    models: Path,
    *,
    copies: Sequence[Path] = (),
    share_vocabulary: bool = False,
    replace: bool = True,
) -> Path:
    """Return the model's folder. Publishers take turns, since each removes the files that no card names.

    `copies` are the files of the card's other languages.
    """
    folder = models / card.name
    vocabulary_folder = models / SHARED_FOLDER if share_vocabulary else folder
    try:
        models.mkdir(parents=True, exist_ok=True)
        with FileLock(models / _LOCK_FILE):
            if not replace:
                check_name_is_free(card.name, models)
            try:
                _write_model(card, parts, copies, folder, vocabulary_folder)
            finally:  # the old version's files, or after a failure the new one's
                _remove_unused_files(models, {folder, vocabulary_folder})
    except OSError as error:
        raise InputError(f"cannot publish into {models}: {error.strerror}") from None
    return folder


def _write_model(
    card: Card, parts: Mapping[Part, Arrays], copies: Sequence[Path], folder: Path, vocabulary_folder: Path
) -> None:
    """The card comes last, and switches readers to the new files at once."""
    folder.mkdir(exist_ok=True)
    vocabulary_folder.mkdir(exist_ok=True)
    for path in copies:
        write_whole(folder / path.name, path.read_bytes())
    checksums = {}
    for part, arrays in parts.items():
        data = safetensors.numpy.save({name: np.ascontiguousarray(array) for name, array in arrays.items()})
        checksums[part] = hashlib.sha256(data).hexdigest()
        place = folder if part == "acoustic" else vocabulary_folder
        write_whole(place / file_name(part, checksums[part]), data)
    card = card.model_copy(update={"files": checksums})
    write_whole(folder / CARD_FILE, card.model_dump_json(indent=2) + "\n")


def _remove_unused_files(models: Path, folders: set[Path]) -> None:
    # Cards are searched as text, so that even one that cannot be parsed keeps its files.
    cards = b"".join(path.read_bytes() for path in models.glob(f"*/{CARD_FILE}"))
    for folder in folders:
        for path in folder.glob(file_name("*", "?" * _CHECKSUM_DIGITS)):
            if path.stem[-_CHECKSUM_DIGITS:].encode() not in cards:
                path.unlink()
        with suppress(OSError):
            folder.rmdir()  # only if it is empty
