"""Running the server: JSON logs, and a shutdown that lets streams finish their segments."""

import asyncio
import gc
import json
import logging
import sys
import time
import traceback
from datetime import UTC, datetime
from socket import socket

import uvicorn

from hmnet.model.store import Store
from hmnet_server.app import create_app
from hmnet_server.service import Service
from hmnet_server.settings import ServerSettings


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        when = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        line = {"time": when, "level": record.levelname.lower(), "message": record.getMessage()}
        if record.exc_info and (error := record.exc_info[1]):  # without its message, which may quote a user's text
            line["traceback"] = "".join(traceback.format_tb(error.__traceback__)) + type(error).__name__
        return json.dumps(line | getattr(record, "fields", {}), ensure_ascii=False)


class DrainingServer(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, service: Service) -> None:
        super().__init__(config)
        self._service = service

    async def shutdown(self, sockets: list[socket] | None = None) -> None:
        """Keep listening, and refusing, until the work in hand is done."""
        admission, settings, started = self._service.admission, self._service.settings, time.monotonic()
        admission.draining.set()
        while not self.force_exit:
            if time.monotonic() - started >= (settings.shutdown_delay if admission.idle else settings.shutdown_timeout):
                break
            await asyncio.sleep(0.05)
        await super().shutdown(sockets)


def serve(settings: ServerSettings) -> None:
    Store(settings.models).find(settings.default_model)
    handler = logging.StreamHandler()
    handler.setFormatter(JsonLines())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("hmnet").setLevel(logging.INFO)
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
    logging.getLogger("hmnet.server").info("listening on http://%s:%d", settings.host, settings.port)
    DrainingServer(config, app.state.service).run()
