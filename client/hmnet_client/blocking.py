"""The client for ordinary code."""

from contextlib import ExitStack, suppress
from typing import Any, Self

import httpx
from numpy.typing import ArrayLike
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from hmnet.audio.pcm import Encoding
from hmnet.errors import HmnetError
from hmnet.model.summary import Summary
from hmnet.results import Done, Event, Result
from hmnet_client import wire


class Client:
    """Has the calls and options of `hmnet.Recognizer`, and also `model=`. The key defaults to HMNET_API_KEY."""

    def __init__(
        self, url: str = "http://127.0.0.1:8000", *, api_key: str | None = None, model: str | None = None
    ) -> None:
        self._endpoint = wire.Endpoint(url, api_key, model)
        self._http = httpx.Client(headers=self._endpoint.headers, timeout=wire.TIMEOUT)

    def recognize(self, audio: wire.Audio, **options: Any) -> Result:
        with self._endpoint.upload("/v1/recognize", audio, options) as request:
            return wire.RESULT.validate_json(wire.body_of(self._http.post(**request)))

    def align(self, audio: wire.Audio, text: str, **options: Any) -> Result:
        with self._endpoint.upload("/v1/align", audio, options, text) as request:
            return wire.RESULT.validate_json(wire.body_of(self._http.post(**request)))

    def models(self) -> list[Summary]:
        with self._endpoint.reaching():
            return wire.models_of(self._http.get(f"{self._endpoint.url}/v1/models"))

    def stream(self, sample_rate: int = 16000, *, encoding: Encoding = "pcm16", **options: Any) -> "Stream":
        return Stream(self._endpoint, self._endpoint.start_message(sample_rate, encoding, options), encoding)

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Stream:
    """`feed` and `flush` return the events that have arrived so far; `finish` waits for the rest."""

    def __init__(self, endpoint: wire.Endpoint, start: str, encoding: Encoding) -> None:
        self._endpoint, self._encoding = endpoint, encoding
        self._failure: HmnetError | None = None
        with endpoint.reaching(), ExitStack() as stack:
            connection = connect(endpoint.socket_url, additional_headers=endpoint.headers, **wire.SOCKET_OPTIONS)
            self._socket = stack.enter_context(connection)
            self._send(start)
            self.ready = wire.event_of(self._socket.recv())
            self._stack = stack.pop_all()

    def feed(self, audio: ArrayLike | bytes) -> list[Event]:
        for frame in wire.frames(audio, self._encoding):
            self._send(frame)
        return self._events(timeout=0)

    def flush(self) -> list[Event]:
        self._send(wire.message("flush"))
        return self._events(timeout=0)

    def configure(self, **options: Any) -> None:
        self._send(wire.message("configure", options))

    def finish(self) -> list[Event]:
        with self:
            self._send(wire.message("end"))
            return self._events(timeout=None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def _send(self, message: str | bytes) -> None:
        with suppress(ConnectionClosed):  # reading next gives the server's reason
            self._socket.send(message)

    def _events(self, timeout: float | None) -> list[Event]:
        """An error is held back until the events before it have been returned."""
        events: list[Event] = []
        if self._failure:
            raise self._failure
        try:
            with self._endpoint.reaching(), suppress(TimeoutError):
                while not (events and isinstance(events[-1], Done)):
                    events.append(wire.event_of(self._socket.recv(timeout)))
        except HmnetError as error:
            self._failure = error
            if not events or timeout is None:
                raise
        return events
