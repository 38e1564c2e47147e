"""The models in service. A newly published one is loaded by the first request that names it."""

import asyncio
import time
from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from hmnet.errors import ModelError
from hmnet.model.loading import load_model, read_card
from hmnet.model.model import Model
from hmnet.model.store import CARD_FILE, Store
from hmnet.recognizer import Recognizer
from hmnet_server.settings import ServerSettings
from hmnet_server.workers import Workers

_RETRY_SECONDS = 2  # how long a failure is remembered


class _CardStamp(NamedTuple):
    """What changes when a model is published again."""

    folder: Path
    modified_ns: int
    inode: int


@dataclass(frozen=True)
class _Loading:
    """One attempt to load a model, under way or finished."""

    stamp: _CardStamp
    started: float
    model: asyncio.Future[Model]

    @property
    def worth_retrying(self) -> bool:
        failed = self.model.done() and self.model.exception() is not None
        return failed and time.monotonic() - self.started > _RETRY_SECONDS


class Registry:
    """Keeps the most recently used models in memory. Streams keep a replaced or evicted one until they end."""

    def __init__(self, settings: ServerSettings, workers: Workers) -> None:
        self.store = Store(settings.models)
        self._settings = settings
        self._workers = workers
        self._loadings: dict[str, _Loading] = {}  # the most recently used last
        self._inherited: dict[_CardStamp, Model] = {}  # loaded before this process was forked

    def load_before_fork(self, name: str) -> None:
        """Load what processes can share. A second pass is left to each, because its threads would not be forked."""
        stamp = _stamp_of(self.store.find(name))
        if read_card(stamp.folder).attention is None:
            model = self._inherited[stamp] = load_model(stamp.folder)
            Recognizer(model).warm_up()

    async def get(self, name: str | None, *, urgent: bool = False) -> Model:
        """Return a warm model; the default one, if there is no name. An urgent load runs at full priority."""
        name = name or self._settings.default_model
        stamp = _stamp_of(self.store.find(name))
        loading = self._loadings.pop(name, None)
        if loading is None or loading.stamp != stamp or loading.worth_retrying:
            loading = self._begin_loading(stamp, self._workers.live if urgent else self._workers.setup)
        self._loadings[name] = loading
        if len(self._loadings) > self._settings.max_models:
            least_recent = next(iter(self._loadings))
            del self._loadings[least_recent]
        try:
            return await asyncio.shield(loading.model)
        except ModelError as error:
            raise ModelError(str(error)) from None  # raising the stored one again would lengthen its traceback

    def _begin_loading(self, stamp: _CardStamp, pool: Executor) -> _Loading:
        model = asyncio.get_running_loop().run_in_executor(pool, self._load, stamp)
        return _Loading(stamp, time.monotonic(), model)

    def _load(self, stamp: _CardStamp) -> Model:
        model = self._inherited.get(stamp) or load_model(stamp.folder, download=False, device=self._settings.device)
        Recognizer(model).warm_up(everything=True)
        return model


def _stamp_of(folder: Path) -> _CardStamp:
    status = (folder / CARD_FILE).stat()
    return _CardStamp(folder, status.st_mtime_ns, status.st_ino)
