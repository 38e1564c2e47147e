"""What the routes of one server share."""

import hmac
import logging
from typing import Annotated

from fastapi import Depends
from fastapi.requests import HTTPConnection

from hmnet.errors import HmnetError
from hmnet_server.admission import Admission
from hmnet_server.errors import UnauthorizedError, refusal_of
from hmnet_server.metrics import Metrics
from hmnet_server.registry import Registry
from hmnet_server.settings import ServerSettings
from hmnet_server.workers import Workers

log = logging.getLogger("hmnet.server")


class Service:
    def __init__(self, settings: ServerSettings) -> None:
        self.settings, self.metrics, self.workers = settings, Metrics(), Workers(settings.workers)
        self.admission, self.registry = Admission(settings, self.metrics), Registry(settings, self.workers)
        self.warm = False

    async def warm_up(self) -> None:
        """A model that cannot be loaded is logged; only the default one keeps the server from being ready."""
        failed = set()
        for name in dict.fromkeys([self.settings.default_model, *self.settings.preload]):
            try:
                await self.registry.get(name, urgent=True)
            except HmnetError as error:
                log.error("%s", error)
                failed.add(name)
        self.warm = self.settings.default_model not in failed
        log.info("ready" if self.warm else "not ready")

    def accepts(self, key: str | None) -> bool:
        given = (key or "").encode(errors="replace")
        matches = [hmac.compare_digest(given, known.get_secret_value().encode()) for known in self.settings.api_keys]
        return any(matches) or not matches

    def require_key(self, key: str | None) -> None:
        if not self.accepts(key):
            raise UnauthorizedError("a valid API key is required")

    def note_error(self, connection: HTTPConnection, error: Exception) -> None:
        """Messages may quote a user's text, so only an error's type reaches the log."""
        kind = connection.scope["state"]["error"] = refusal_of(error).type
        self.metrics.refusals.labels(kind).inc()
        if not isinstance(error, HmnetError):
            log.error(
                "failure", exc_info=error, extra={"fields": {"request_id": connection.scope["state"].get("request_id")}}
            )


def header_key(connection: HTTPConnection) -> str | None:
    scheme, _, key = connection.headers.get("authorization", "").partition(" ")
    return key.strip() if scheme.lower() == "bearer" else connection.headers.get("x-api-key")


async def _service(connection: HTTPConnection) -> Service:
    service: Service = connection.app.state.service
    return service


TheService = Annotated[Service, Depends(_service)]
