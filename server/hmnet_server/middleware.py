"""What every connection passes through: a request id, the origin check, error bodies and one line of log."""

import asyncio
import re
import time
import uuid

from starlette.requests import ClientDisconnect, HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hmnet_server.errors import error_response
from hmnet_server.origins import check_origin
from hmnet_server.service import Service, log

_UNLOGGED_ROUTES = ("/healthz", "/readyz", "/metrics")
_REQUEST_ID = re.compile(r"[\w.-]{1,64}", re.ASCII)
_FIRST_MESSAGES = ("http.response.start", "websocket.accept", "websocket.http.response.start")
_SWITCHING_PROTOCOLS = 101
_CLIENT_LEFT = 499  # nginx's number for it


class RequestMiddleware:
    """Surrounds each request and each socket, whatever its route."""

    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app = app
        self._service = service

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return
        started = time.perf_counter()
        connection = HTTPConnection(scope)
        connection.state.request_id = _request_id(connection)
        reply = _Reply(send, connection.state.request_id, self._service.settings.idle_timeout)
        try:
            check_origin(connection.headers, self._service.settings)
            if scope["type"] == "websocket":
                self._service.admission.require_running()  # in the handshake, so that a proxy can try another replica
            await self._app(scope, receive, reply.send)
        except ClientDisconnect:
            reply.status = _CLIENT_LEFT
        except Exception as error:
            self._service.note_error(connection, error)
            if not reply.status:
                await error_response(error)(scope, receive, reply.send)
        finally:
            self._record(scope, reply.status, time.perf_counter() - started)

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        """The route's pattern is logged, never the address as sent, which may hold a key."""
        route = getattr(scope.get("route"), "path", "other")
        if scope["type"] == "http":
            self._service.metrics.requests.labels(route, status).observe(seconds)
        if route not in _UNLOGGED_ROUTES:
            method = scope.get("method", "WS")
            fields = {"method": method, "route": route, "status": status, "seconds": round(seconds, 4)}
            log.info("request", extra={"fields": scope["state"] | fields})


class _Reply:
    """Passes on what a route sends, adding our headers and noting the status."""

    def __init__(self, send: Send, request_id: str, idle_timeout: float) -> None:
        self.status = 0  # until the reply begins
        self._send = send
        self._headers = [(b"x-request-id", request_id.encode()), (b"x-content-type-options", b"nosniff")]
        self._idle_timeout = idle_timeout

    async def send(self, message: Message) -> None:
        if message["type"] in _FIRST_MESSAGES:
            self.status = message.get("status", _SWITCHING_PROTOCOLS)
            message["headers"] = [*message.get("headers", ()), *self._headers]
        try:
            async with asyncio.timeout(self._idle_timeout):
                await self._send(message)
        except TimeoutError:  # the client has stopped reading, and must not keep its slot
            raise ClientDisconnect from None


def _request_id(connection: HTTPConnection) -> str:
    given = connection.headers.get("x-request-id", "")
    return given if _REQUEST_ID.fullmatch(given) else uuid.uuid4().hex
