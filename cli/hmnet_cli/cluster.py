"""Recognising files on the workers of a Dask cluster, which must see them at the same paths."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from hmnet.errors import ModelError
from hmnet.model.store import BUNDLED
from hmnet.recognizer import Recognizer, load
from hmnet.results import Result
from hmnet_training.cluster import connect

_SPARE_FILES = 64  # sent ahead, so that no worker waits and those that join later find work
_loading = threading.Lock()


class RemoteModel(NamedTuple):
    """What a worker loads."""

    location: str  # a bundled model's name, or a folder
    version: str
    device: str

    @classmethod
    def at(cls, folder: Path, version: str, device: str) -> "RemoteModel":
        """A worker has the bundled models wherever hmnet is installed there."""
        return cls(folder.name if folder.parent == BUNDLED else os.path.abspath(folder), version, device)


class Cluster(NamedTuple):
    """Stands in for a `Recognizer`."""

    recognize: Callable[..., Result]  # waits for a worker's answer
    capacity: int  # how many calls to make at once


@contextmanager
def open_cluster(address: str, model: RemoteModel) -> Iterator[Cluster]:
    with connect(address, work=Path(os.devnull)) as pool:  # these workers write nothing
        assert pool is not None

        def recognize(audio: str | bytes, **options: Any) -> Result:
            source = audio if isinstance(audio, bytes) else os.path.abspath(audio)
            result: Result = pool.submit(partial(_recognize, model, source, options)).result()
            return result

        yield Cluster(recognize, pool.size() + _SPARE_FILES)


def _recognize(model: RemoteModel, audio: str | bytes, options: dict[str, Any]) -> Result:
    with _loading:
        recognizer = _loaded(model)
    return recognizer.recognize(audio, jobs=1, **options)


@lru_cache(maxsize=1)
def _loaded(model: RemoteModel) -> Recognizer:
    recognizer = load(model.location, device=model.device)
    if recognizer.version != model.version:
        raise ModelError(f"a worker has version {recognizer.version} of {model.location}, not {model.version}")
    return recognizer
