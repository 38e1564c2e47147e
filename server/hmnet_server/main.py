"""Running the server: uvicorn, with a shutdown that lets the work in hand finish."""

import asyncio
import gc
import sys
import time
from socket import socket

import uvicorn
from fastapi import FastAPI

from hmnet.model.store import Store
from hmnet_server.app import create_app
from hmnet_server.liveness import PingingProtocol, enable_tcp_keepalive
from hmnet_server.logs import log_as_json
from hmnet_server.metrics import metrics_in_files
from hmnet_server.processes import Supervisor, is_orphan, open_listeners
from hmnet_server.service import Service, log
from hmnet_server.settings import ServerSettings

_POLL_SECONDS = 0.05
_LAST_MESSAGE_SECONDS = 3  # past the shutdown's timeout, for overdue work to tell its client
_CLOSING_SECONDS = 1  # for clients to answer a close; a socket that is dropped sooner may lose its last messages


class DrainingServer(uvicorn.Server):
    """A server that stops if its default model fails to load, and finishes the work in hand before it stops."""

    def __init__(self, config: uvicorn.Config, service: Service) -> None:
        super().__init__(config)
        self._service = service

    async def startup(self, sockets: list[socket] | None = None) -> None:
        await super().startup(sockets)
        for server in self.servers:
            for listener in server.sockets:
                enable_tcp_keepalive(listener, self._service.settings.idle_timeout)

    async def on_tick(self, counter: int) -> bool:
        """Return whether to stop."""
        return await super().on_tick(counter) or self._service.start_failure is not None or is_orphan()

    async def shutdown(self, sockets: list[socket] | None = None) -> None:
        """Keep listening, and refusing, until the work in hand is done."""
        self._service.shutdown.begin()
        while not self.force_exit and not self._is_drained():
            await asyncio.sleep(_POLL_SECONDS)
        deadline = time.monotonic() + _CLOSING_SECONDS
        while self._has_websockets() and time.monotonic() < deadline:
            await asyncio.sleep(_POLL_SECONDS)
        await super().shutdown(sockets)

    def _is_drained(self) -> bool:
        service = self._service
        if service.admission.idle:
            return service.shutdown.has_lasted(service.settings.shutdown_delay)
        return service.shutdown.has_lasted(service.settings.shutdown_timeout + _LAST_MESSAGE_SECONDS)

    def _has_websockets(self) -> bool:
        return any(isinstance(connection, PingingProtocol) for connection in self.server_state.connections)


def serve(settings: ServerSettings) -> None:
    """Serve until a signal stops it. If the default model cannot be loaded, raise the reason."""
    Store(settings.models).find(settings.default_model)
    log_as_json()
    gc.set_threshold(1000)  # a stream that ends in an error leaves its arrays in a cycle
    sys.setswitchinterval(0.001)  # a thread that is busy in Python must not keep live streams waiting for long

    log.info("listening on http://%s:%d", settings.host, settings.port)
    if settings.processes == 1:
        _run(create_app(settings))
        return
    listeners = open_listeners(settings.host, settings.port, settings.processes)
    with metrics_in_files():
        app = create_app(settings)
        app.state.service.load_before_fork()
        Supervisor(app.state.service, listeners, lambda listener: _run(app, [listener])).run()


def _run(app: FastAPI, listeners: list[socket] | None = None) -> None:
    service: Service = app.state.service
    settings = service.settings
    config = uvicorn.Config(
        app,
        settings.host,
        settings.port,
        root_path=settings.root_path,
        log_config=None,
        access_log=False,  # addresses may hold keys; for the same reason uvicorn's INFO lines stay off
        ws=PingingProtocol,
        ws_max_size=settings.max_frame_bytes,
        ws_ping_interval=None,
        ws_per_message_deflate=False,
        timeout_graceful_shutdown=1,
    )
    DrainingServer(config, service).run(listeners)
    if service.start_failure:
        raise service.start_failure
