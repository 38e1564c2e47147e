"""What the routes of one server share."""

import hmac
import logging
from contextlib import suppress
from typing import Annotated

from fastapi import Depends
from fastapi.requests import HTTPConnection

from hmnet.errors import HmnetError
from hmnet_server.admission import Admission
from hmnet_server.errors import UnauthorizedError, refusal_of
from hmnet_server.metrics import Metrics
from hmnet_server.registry import Registry
from hmnet_server.settings import ServerSettings
from hmnet_server.shutdown import Shutdown
from hmnet_server.usage import Usage
from hmnet_server.workers import Workers

log = logging.getLogger("hmnet.server")


class Service:
    """One server's settings, threads, limits, models and keys."""

    def __init__(self, settings: ServerSettings) -> None:
        self.settings = settings
        self.usage = Usage(settings.processes)
        self.metrics = Metrics(settings, self.usage)
        self.workers = Workers(settings.workers, settings.processes)
        self.shutdown = Shutdown(settings.shutdown_timeout)
        self.admission = Admission(settings, self.usage, self.shutdown)
        self.registry = Registry(settings, self.workers)
        self.warm = False
        self.start_failure: Exception | None = None

    def load_before_fork(self) -> None:
        self.registry.load_before_fork(self.settings.default_model)
        for name in self.settings.preload:
            with suppress(HmnetError):  # each process logs it as it warms up
                self.registry.load_before_fork(name)

    async def warm_up(self) -> None:
        """The server is of no use without its default model. Another that cannot be loaded is only logged."""
        try:
            await self.registry.get(self.settings.default_model, urgent=True)
        except Exception as error:
            self.start_failure = error
            return
        for name in self.settings.preload:
            try:
                await self.registry.get(name, urgent=True)
            except HmnetError as error:
                log.error("%s", error)
        self.warm = True
        log.info("ready")

    def accepts(self, key: str | None) -> bool:
        if not self.settings.api_keys:
            return True
        given = (key or "").encode(errors="replace")
        matches = [hmac.compare_digest(given, known.get_secret_value().encode()) for known in self.settings.api_keys]
        return any(matches)

    def require_key(self, key: str | None) -> None:
        if not self.accepts(key):
            raise UnauthorizedError("a valid API key is required")

    def note_error(self, connection: HTTPConnection, error: Exception) -> None:
        """Messages may quote a user's text, so only an error's type reaches the log."""
        kind = refusal_of(error).type
        connection.state.error = kind
        self.metrics.refusals.labels(kind).inc()
        if not isinstance(error, HmnetError):
            log.error("failure", exc_info=error, extra={"fields": {"request_id": connection.state.request_id}})

    def note_audio(self, connection: HTTPConnection, model: str, seconds: float, cpu_seconds: float) -> None:
        """Put the audio of a request or a stream into the metrics, and into its line of the log."""
        connection.state.model = model
        connection.state.audio_seconds = round(seconds, 2)
        if seconds:
            self.metrics.audio.labels(model).inc(seconds)
            self.metrics.real_time_factor.labels(model).observe(cpu_seconds / seconds)


def header_key(connection: HTTPConnection) -> str | None:
    scheme, _, key = connection.headers.get("authorization", "").partition(" ")
    return key.strip() if scheme.lower() == "bearer" else connection.headers.get("x-api-key")


async def _service(connection: HTTPConnection) -> Service:
    service: Service = connection.app.state.service
    return service


TheService = Annotated[Service, Depends(_service)]
