"""The Python client of an hmnet server. It has the engine's calls, results and errors, and needs none of the engine."""

from hmnet_client.asynchronous import AsyncClient, AsyncStream
from hmnet_client.blocking import Client, Stream
from hmnet_client.replies import ServerError
from hmnet_client.shared import errors, results

__all__ = ["AsyncClient", "AsyncStream", "Client", "ServerError", "Stream", "errors", "results"]
