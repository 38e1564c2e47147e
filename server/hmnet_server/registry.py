"""The models in service. A newly published one is loaded by the first request that names it."""

import asyncio
import time
from dataclasses import dataclass
from pathlib import Path

from hmnet.errors import ModelError
from hmnet.model.loading import load_model
from hmnet.model.store import CARD_FILE, Store
from hmnet.recognizer import Recognizer
from hmnet_server.settings import ServerSettings
from hmnet_server.workers import Workers

_RETRY_SECONDS = 2  # how long a failure is remembered


@dataclass(frozen=True)
class _Loading:
    stamp: tuple[Path, int, int]
    started: float
    recognizer: asyncio.Future[Recognizer]


class Registry:
    def __init__(self, settings: ServerSettings, workers: Workers) -> None:
        self._settings, self._workers, self.store = settings, workers, Store(settings.models)
        self._loaded: dict[str, _Loading] = {}  # the most recently used last

    async def get(self, name: str | None, *, urgent: bool = False) -> Recognizer:
        """Streams that hold a replaced or evicted model keep it until they end."""
        name = name or self._settings.default_model
        folder = self.store.find(name)
        stat, loading = (folder / CARD_FILE).stat(), self._loaded.pop(name, None)
        stamp = (folder, stat.st_mtime_ns, stat.st_ino)
        if loading is None or loading.stamp != stamp or _worth_retrying(loading):
            pool = self._workers.live if urgent else self._workers.setup
            future = asyncio.get_running_loop().run_in_executor(pool, _load, folder)
            loading = _Loading(stamp, time.monotonic(), future)
        self._loaded[name] = loading
        if len(self._loaded) > self._settings.max_models:
            del self._loaded[next(iter(self._loaded))]
        try:
            return await asyncio.shield(loading.recognizer)
        except ModelError as error:
            raise ModelError(str(error)) from None  # raising the stored one again would lengthen its traceback


def _worth_retrying(loading: _Loading) -> bool:
    failed = loading.recognizer.done() and loading.recognizer.exception() is not None
    return failed and time.monotonic() - loading.started > _RETRY_SECONDS


def _load(folder: Path) -> Recognizer:
    recognizer = Recognizer(load_model(folder, download=False))
    recognizer.warm_up(everything=True)
    return recognizer
