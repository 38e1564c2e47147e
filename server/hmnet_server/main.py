"""Running the server: uvicorn, with a shutdown that lets streams finish their segments."""

import asyncio
import gc
import sys
from socket import socket

import uvicorn

from hmnet.model.store import Store
from hmnet_server.app import create_app
from hmnet_server.logs import log_as_json
from hmnet_server.service import Service, log
from hmnet_server.settings import ServerSettings

_POLL_SECONDS = 0.05


class DrainingServer(uvicorn.Server):
    """A server that finishes the work in hand before it stops."""

    def __init__(self, config: uvicorn.Config, service: Service) -> None:
        super().__init__(config)
        self._service = service

    async def shutdown(self, sockets: list[socket] | None = None) -> None:
        """Keep listening, and refusing, until the work in hand is done."""
        self._service.shutdown.begin()
        while not self.force_exit and not self._is_drained():
            await asyncio.sleep(_POLL_SECONDS)
        await super().shutdown(sockets)

    def _is_drained(self) -> bool:
        service = self._service
        if service.admission.idle:
            return service.shutdown.has_lasted(service.settings.shutdown_delay)
        return service.shutdown.overdue


def serve(settings: ServerSettings) -> None:
    Store(settings.models).find(settings.default_model)
    log_as_json()
    gc.set_threshold(1000)  # a stream that ends in an error leaves its arrays in a cycle
    sys.setswitchinterval(0.001)  # a thread that is busy in Python must not keep live streams waiting for long

    app = create_app(settings)
    config = uvicorn.Config(
        app,
        settings.host,
        settings.port,
        root_path=settings.root_path,
        log_config=None,
        access_log=False,  # addresses may hold keys; for the same reason uvicorn's INFO lines stay off
        ws="websockets-sansio",
        ws_max_size=settings.max_frame_bytes,
        ws_ping_interval=None,  # clients that write without reading miss pings; the idle limit finds dead ones
        ws_per_message_deflate=False,
        timeout_graceful_shutdown=2,
    )
    log.info("listening on http://%s:%d", settings.host, settings.port)
    DrainingServer(config, app.state.service).run()
