"""The Python client of an hmnet server. It returns the engine's result types, and does not load numba."""

from hmnet_client.asynchronous import AsyncClient, AsyncStream
from hmnet_client.blocking import Client, Stream
from hmnet_client.wire import ServerError

__all__ = ["AsyncClient", "AsyncStream", "Client", "ServerError", "Stream"]
