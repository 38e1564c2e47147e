"""What is sent to a server. The blocking and the asynchronous client only carry it."""

import base64
import json
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import httpx
from websockets.exceptions import InvalidStatus, WebSocketException

from hmnet_client.audio import Audio, upload_of
from hmnet_client.replies import ServerError, refusal_of
from hmnet_client.shared import options

TIMEOUT = httpx.Timeout(600, connect=10)
# With a bounded queue, a long `feed` and the server could each wait for the other to read. Pings would wait
# behind audio that the server has yet to read.
SOCKET_OPTIONS: dict[str, Any] = {"max_queue": None, "max_size": None, "compression": None, "ping_interval": None}


class Endpoint:
    """A server's address, with the key and the model to use there."""

    def __init__(self, url: str, api_key: str | None, model: str | None) -> None:
        self.url = (url if "://" in url else f"http://{url}").rstrip("/")
        self._model = model
        key = api_key or os.environ.get("HMNET_API_KEY")
        self.headers = {"Authorization": f"Bearer {key}"} if key else {}

    @property
    def socket_url(self) -> str:
        return f"ws{self.url.removeprefix('http')}/v1/stream"

    @contextmanager
    def upload(
        self, route: str, audio: Audio, values: dict[str, Any], text: str | None = None
    ) -> Iterator[dict[str, Any]]:
        """Yield the arguments of a POST."""
        query = self._take(values, "channel", "track", "text_type")
        sample_rate = values.pop("sample_rate", None)
        checked = options.Options.of_keywords(**values)
        query |= checked.model_dump(include=set(options.Settings.model_fields), exclude_defaults=True)
        fields = {"words": checked.words, "grammar": checked.grammar, "profile": checked.profile, "text": text}
        with ExitStack() as stack, self.reaching():
            files = {name: (name, value) for name, value in fields.items() if value is not None}
            files["file"] = upload_of(audio, sample_rate, stack)
            parameters = {name: value for name, value in query.items() if value is not None}
            yield {"url": self.url + route, "params": parameters, "files": files}

    def start_message(self, sample_rate: int, encoding: str, values: dict[str, Any]) -> str:
        opening = self._take(values, "revise_with", "no_input_timeout")
        opening |= {"sample_rate": sample_rate, "encoding": encoding}
        return message("start", values, opening)

    @contextmanager
    def reaching(self) -> Iterator[None]:
        try:
            yield
        except InvalidStatus as error:
            reply = error.response
            raise refusal_of(reply.status_code, reply.reason_phrase, bytes(reply.body)) from None
        except (httpx.HTTPError, httpx.InvalidURL, WebSocketException, OSError) as error:
            raise ServerError(f"cannot talk to the server at {self.url}: {error or type(error).__name__}") from error

    def _take(self, values: dict[str, Any], *names: str) -> dict[str, Any]:
        """Remove the model and other values that are not options, and return them."""
        taken = {name: values.pop(name, None) for name in names}
        taken["model"] = values.pop("model", None) or self._model
        return taken


def message(kind: str, values: dict[str, Any] | None = None, others: dict[str, Any] | None = None) -> str:
    """Return a stream's text message, with options and any other settings."""
    settings = options.Options.of_keywords(**values or {}).model_dump(exclude_unset=True)
    if settings.get("profile"):
        settings["profile"] = base64.b64encode(settings["profile"]).decode()
    return json.dumps({"type": kind} | settings | (others or {}), ensure_ascii=False)
