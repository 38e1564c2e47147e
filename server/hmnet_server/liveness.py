"""Telling a client that is only idle from one that has gone: by WebSocket pings, and by TCP's own probes."""

import math
import socket
import time

from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol

PING_EXTENSION = "hmnet.ping"  # the key of a socket's `PingingProtocol` among the extensions of its ASGI scope
_TCP_PROBES = 3


class PingingProtocol(WebSocketsSansIOProtocol):
    """Lets the application ping. uvicorn's own pings would cut off clients that write for long without reading."""

    last_data_at = 0.0  # on the monotonic clock; a pong counts
    _awaiting_pong = False

    async def run_asgi(self) -> None:
        self.scope["extensions"][PING_EXTENSION] = {"protocol": self}
        await super().run_asgi()

    def data_received(self, data: bytes) -> None:
        self.last_data_at = time.monotonic()
        self._awaiting_pong = False
        super().data_received(data)

    def ping(self) -> None:
        """Send a ping, unless nothing has arrived since the last."""
        if self._awaiting_pong or self.transport.is_closing():
            return
        self._awaiting_pong = True
        self.conn.send_ping(b"")
        self.transport.write(b"".join(self.conn.data_to_send()))


def enable_tcp_keepalive(listener: socket.socket, idle_timeout: float) -> None:
    """Have the system drop connections whose peer has vanished or never reads. They inherit this from the listener."""
    interval = math.ceil(idle_timeout / _TCP_PROBES)
    options = {
        "TCP_KEEPIDLE": min(interval, 3600),
        "TCP_KEEPINTVL": min(interval, 3600),
        "TCP_KEEPCNT": _TCP_PROBES,
        "TCP_USER_TIMEOUT": min(interval * (_TCP_PROBES + 1), 86_400) * 1000,  # milliseconds
    }
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    for name, value in options.items():
        if hasattr(socket, name):  # only Linux has them all
            listener.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)
