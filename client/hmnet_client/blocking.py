"""The client for ordinary code."""

from contextlib import ExitStack, suppress
from typing import Any, Self

import httpx
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from hmnet_client import replies, requests
from hmnet_client.audio import Audio, Samples, frames_of
from hmnet_client.shared import errors, results, summary


class Client:
    """Has the calls and options of `hmnet.Recognizer`, and also `model=`. The key defaults to HMNET_API_KEY."""

    def __init__(
        self, url: str = "http://127.0.0.1:8000", *, api_key: str | None = None, model: str | None = None
    ) -> None:
        self._endpoint = requests.Endpoint(url, api_key, model)
        self._http = httpx.Client(headers=self._endpoint.headers, timeout=requests.TIMEOUT)

    def recognize(self, audio: Audio, **options: Any) -> results.Result:
        with self._endpoint.upload("/v1/recognize", audio, options) as request:
            return replies.result_of(self._http.post(**request))

    def align(self, audio: Audio, text: str, **options: Any) -> results.Result:
        with self._endpoint.upload("/v1/align", audio, options, text) as request:
            return replies.result_of(self._http.post(**request))

    def models(self) -> list[summary.Summary]:
        with self._endpoint.reaching():
            return replies.models_of(self._http.get(f"{self._endpoint.url}/v1/models"))

    def stream(self, sample_rate: int = 16000, *, encoding: str = "pcm16", **options: Any) -> "Stream":
        return Stream(self._endpoint, self._endpoint.start_message(sample_rate, encoding, options), encoding)

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Stream:
    """`feed` and `flush` return the events that have arrived so far; `finish` waits for the rest."""

    def __init__(self, endpoint: requests.Endpoint, start: str, encoding: str) -> None:
        self._endpoint = endpoint
        self._encoding = encoding
        self._failure: errors.HmnetError | None = None
        with endpoint.reaching(), ExitStack() as stack:
            connection = connect(endpoint.socket_url, additional_headers=endpoint.headers, **requests.SOCKET_OPTIONS)
            self._socket = stack.enter_context(connection)
            self._send(start)
            self.ready = replies.event_of(self._socket.recv())
            self._stack = stack.pop_all()

    def feed(self, audio: Samples) -> list[results.Event]:
        for frame in frames_of(audio, self._encoding):
            self._send(frame)
        return self._events(timeout=0)

    def flush(self) -> list[results.Event]:
        self._send(requests.message("flush"))
        return self._events(timeout=0)

    def configure(self, **options: Any) -> None:
        self._send(requests.message("configure", options))

    def finish(self) -> list[results.Event]:
        with self:
            self._send(requests.message("end"))
            return self._events(timeout=None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def _send(self, message: str | bytes) -> None:
        with suppress(ConnectionClosed):  # reading next gives the server's reason
            self._socket.send(message)

    def _events(self, timeout: float | None) -> list[results.Event]:
        """An error is held back until the events before it have been returned."""
        events: list[results.Event] = []
        if self._failure:
            raise self._failure
        try:
            with self._endpoint.reaching(), suppress(TimeoutError):
                while not (events and isinstance(events[-1], results.Done)):
                    events.append(replies.event_of(self._socket.recv(timeout)))
        except errors.HmnetError as error:
            self._failure = error
            if not events or timeout is None:
                raise
        return events
