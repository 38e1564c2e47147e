"""Putting a model into a folder of models, so that readers see the old one or the new one and never a part."""

import hashlib
import os
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import safetensors.numpy

from hmnet._util.arrays import Arrays
from hmnet.errors import InputError
from hmnet.model.card import Card, Part
from hmnet.model.loading import load_model, read_card
from hmnet.model.model import Model
from hmnet.model.store import CARD_FILE, SHARED_FOLDER, file_name


class Published(NamedTuple):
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


def publish(card: Card, parts: Mapping[Part, Arrays], models: Path, *, share_vocabulary: bool = False) -> Path:
    folder, checksums = models / card.name, {}
    try:
        for part, arrays in parts.items():
            data = safetensors.numpy.save({name: np.ascontiguousarray(array) for name, array in arrays.items()})
            checksums[part] = hashlib.sha256(data).hexdigest()
            place = models / SHARED_FOLDER if share_vocabulary and part != "acoustic" else folder
            _write(place / file_name(part, checksums[part]), data)
        _write(
            folder / CARD_FILE, card.model_copy(update={"files": checksums}).model_dump_json(indent=2).encode() + b"\n"
        )
    except OSError as error:
        raise InputError(f"cannot publish into {models}: {error.strerror}") from None

    # Other cards are searched as text, so that even one that cannot be parsed keeps its files.
    cards = b"".join(path.read_bytes() for path in models.glob(f"*/{CARD_FILE}"))
    for place in (folder, models / SHARED_FOLDER) if share_vocabulary else (folder,):
        for path in place.glob(file_name("*", "?" * 16)):
            if path.stem[-16:].encode() not in cards:
                path.unlink()
    return folder


def _write(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    with partial.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)
