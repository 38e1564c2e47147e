"""The client for asyncio."""

from collections.abc import AsyncIterator, Generator
from contextlib import suppress
from typing import Any, Self

import httpx
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed

from hmnet_client import replies, requests
from hmnet_client.audio import Audio, Samples, frames_of
from hmnet_client.shared import errors, results, summary


class AsyncClient:
    """As `Client`, with every call awaited."""

    def __init__(
        self, url: str = "http://127.0.0.1:8000", *, api_key: str | None = None, model: str | None = None
    ) -> None:
        self._endpoint = requests.Endpoint(url, api_key, model)
        self._http = httpx.AsyncClient(headers=self._endpoint.headers, timeout=requests.TIMEOUT)

    async def recognize(self, audio: Audio, **options: Any) -> results.Result:
        with self._endpoint.upload("/v1/recognize", audio, options) as request:
            return replies.result_of(await self._http.post(**request))

    async def align(self, audio: Audio, text: str, **options: Any) -> results.Result:
        with self._endpoint.upload("/v1/align", audio, options, text) as request:
            return replies.result_of(await self._http.post(**request))

    async def models(self) -> list[summary.Summary]:
        with self._endpoint.reaching():
            return replies.models_of(await self._http.get(f"{self._endpoint.url}/v1/models"))

    def stream(self, sample_rate: int = 16000, *, encoding: str = "pcm16", **options: Any) -> "AsyncStream":
        """Open the result with `async with` or `await`."""
        return AsyncStream(self._endpoint, self._endpoint.start_message(sample_rate, encoding, options), encoding)

    async def close(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


class AsyncStream:
    """One task can feed it while another reads `async for event in stream`, which ends after `Done`."""

    _socket: ClientConnection
    ready: results.Event

    def __init__(self, endpoint: requests.Endpoint, start: str, encoding: str) -> None:
        self._endpoint = endpoint
        self._start = start
        self._encoding = encoding

    async def __aenter__(self) -> Self:
        with self._endpoint.reaching():
            self._socket = await connect(
                self._endpoint.socket_url, additional_headers=self._endpoint.headers, **requests.SOCKET_OPTIONS
            )
            try:
                await self._send(self._start)
                self.ready = replies.event_of(await self._socket.recv())
            except errors.HmnetError:
                await self._socket.close()
                raise
        return self

    def __await__(self) -> Generator[Any, None, Self]:
        return self.__aenter__().__await__()

    async def __aexit__(self, *_: object) -> None:
        await self._socket.close()

    async def __aiter__(self) -> AsyncIterator[results.Event]:
        event = self.ready
        while not isinstance(event, results.Done):
            with self._endpoint.reaching():
                event = replies.event_of(await self._socket.recv())
            yield event

    async def feed(self, audio: Samples) -> None:
        for frame in frames_of(audio, self._encoding):
            await self._send(frame)

    async def flush(self) -> None:
        await self._send(requests.message("flush"))

    async def configure(self, **options: Any) -> None:
        await self._send(requests.message("configure", options))

    async def finish(self) -> None:
        await self._send(requests.message("end"))

    async def _send(self, message: str | bytes) -> None:
        with suppress(ConnectionClosed):  # the reader gets the server's reason
            await self._socket.send(message)
