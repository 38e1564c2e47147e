"""What every connection passes through: a request id, the origin check, error bodies and one line of log."""

import ipaddress
import re
import time
import uuid

from starlette.requests import ClientDisconnect, HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hmnet_server.errors import ForbiddenError, error_response
from hmnet_server.service import Service, log

_QUIET_ROUTES = ("/healthz", "/readyz", "/metrics")


class Gate:
    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app, self._service = app, service

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        connection, started, status = HTTPConnection(scope), time.perf_counter(), 0
        given = connection.headers.get("x-request-id", "")
        request_id = connection.state.request_id = (
            given if re.fullmatch(r"[\w.-]{1,64}", given, re.ASCII) else uuid.uuid4().hex
        )

        async def send_marked(message: Message) -> None:
            nonlocal status
            if message["type"] in ("http.response.start", "websocket.accept"):
                status = message.get("status", 101)
                marks = [(b"x-request-id", request_id.encode()), (b"x-content-type-options", b"nosniff")]
                message["headers"] = [*message.get("headers", ()), *marks]
            await send(message)

        try:
            self._check_origin(connection)
            await self._app(scope, receive, send_marked)
        except ClientDisconnect:
            status = 499
        except Exception as error:
            self._service.note_error(connection, error)
            if not status and scope["type"] == "http":
                await error_response(error)(scope, receive, send_marked)
            elif not status:
                await send({"type": "websocket.close"})
        finally:
            self._record(scope, status, time.perf_counter() - started)

    def _check_origin(self, connection: HTTPConnection) -> None:
        """CORS only hides answers from other pages; this keeps those pages from making the server work at all."""
        origin, settings = connection.headers.get("origin"), self._service.settings
        if origin is None or {origin, "*"} & set(settings.allowed_origins):
            return
        place = origin.partition("://")[2]
        same = place in (connection.headers.get("host"), connection.headers.get("x-forwarded-host"))
        # Another site can point its own name at loopback and so appear to be the same origin (DNS rebinding).
        unguarded = _is_loopback(settings.host) and not settings.api_keys
        if not same or (unguarded and not _is_loopback(re.sub(r":\d+$|[\[\]]", "", place))):
            raise ForbiddenError("pages from this origin may not use the server; see HMNET_ALLOWED_ORIGINS")

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        """The route's pattern is logged, never the address as sent, which may hold a key."""
        route = getattr(scope.get("route"), "path", "other")
        if scope["type"] == "http":
            self._service.metrics.requests.labels(route, status).observe(seconds)
        if route not in _QUIET_ROUTES:
            fields = {
                "method": scope.get("method", "WS"),
                "route": route,
                "status": status,
                "seconds": round(seconds, 4),
            }
            log.info("request", extra={"fields": scope["state"] | fields})


def _is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False
