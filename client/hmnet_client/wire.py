"""What goes over the network, and what comes back as results or errors. The two clients only move it."""

import base64
import json
import os
import struct
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Annotated, Any

import httpx
import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, TypeAdapter
from websockets.exceptions import WebSocketException

from hmnet.audio.pcm import Encoding, as_samples
from hmnet.errors import BusyError, HmnetError, InputError, LimitError, ModelError, UnknownModelError
from hmnet.model.summary import Summary
from hmnet.options import Options, Settings
from hmnet.results import Event, Result

Audio = str | os.PathLike[str] | bytes | IO[bytes] | ArrayLike
MAX_FRAME = 1 << 16  # bytes in each message of a stream
TIMEOUT = httpx.Timeout(600, connect=10)
# With a bounded queue, a long `feed` and the server could each wait for the other to read. Pings would wait
# behind audio that the server has yet to read.
SOCKET_OPTIONS: dict[str, Any] = {"max_queue": None, "max_size": None, "compression": None, "ping_interval": None}
RESULT, SUMMARIES = TypeAdapter(Result), TypeAdapter(list[Summary])
_EVENT: TypeAdapter[Event] = TypeAdapter(Annotated[Event, Field(discriminator="type")])


class ServerError(HmnetError):
    """The server could not be reached, refused the key, or failed."""


_ERRORS = {
    "invalid_request": InputError,
    "too_large": LimitError,
    "unknown_model": UnknownModelError,
    "model_unavailable": ModelError,
    "busy": BusyError,
}


class Endpoint:
    def __init__(self, url: str, api_key: str | None, model: str | None) -> None:
        self.url, self._model = (url if "://" in url else f"http://{url}").rstrip("/"), model
        key = api_key or os.environ.get("HMNET_API_KEY")
        self.headers = {"Authorization": f"Bearer {key}"} if key else {}

    @property
    def socket_url(self) -> str:
        return f"ws{self.url.removeprefix('http')}/v1/stream"

    @contextmanager
    def upload(
        self, route: str, audio: Audio, values: dict[str, Any], text: str | None = None
    ) -> Iterator[dict[str, Any]]:
        """Yield the arguments of a POST. A path is sent from disk, not read into memory."""
        query = {name: values.pop(name, None) for name in ("model", "channel", "text_type")}
        sample_rate, options = values.pop("sample_rate", None), Options.of(**values)
        query |= options.model_dump(include=set(Settings.model_fields), exclude_defaults=True) | {
            "model": query["model"] or self._model
        }
        fields = {"words": options.words, "grammar": options.grammar, "profile": options.profile, "text": text}
        with ExitStack() as stack, self.reaching():
            files = {name: (name, value) for name, value in fields.items() if value is not None}
            parameters = {name: value for name, value in query.items() if value is not None}
            yield {
                "url": self.url + route,
                "params": parameters,
                "files": files | {"file": _file(audio, sample_rate, stack)},
            }

    def start_message(self, sample_rate: int, encoding: Encoding, values: dict[str, Any]) -> str:
        opening = {name: values.pop(name, None) for name in ("model", "revise_with", "no_input_timeout")}
        opening |= {"model": opening["model"] or self._model, "sample_rate": sample_rate, "encoding": encoding}
        return message("start", values, opening)

    @contextmanager
    def reaching(self) -> Iterator[None]:
        try:
            yield
        except (httpx.HTTPError, httpx.InvalidURL, WebSocketException, OSError) as error:
            raise ServerError(f"cannot talk to the server at {self.url}: {error or type(error).__name__}") from error


def message(kind: str, values: dict[str, Any] | None = None, others: dict[str, Any] | None = None) -> str:
    options = Options.of(**values or {}).model_dump(exclude_unset=True)
    if options.get("profile"):
        options["profile"] = base64.b64encode(options["profile"]).decode()
    return json.dumps({"type": kind} | options | (others or {}), ensure_ascii=False)


def frames(audio: ArrayLike | bytes, encoding: Encoding) -> Iterator[bytes]:
    if isinstance(audio, bytes | bytearray | memoryview):
        data = bytes(audio)
    elif encoding == "float32":
        data = as_samples(audio).astype("<f4").tobytes()
    elif encoding == "pcm16":
        data = np.rint(as_samples(audio) * 32768).clip(-32768, 32767).astype("<i2").tobytes()
    else:
        raise InputError(f"a stream in {encoding} takes bytes, not samples")
    return (data[start : start + MAX_FRAME] for start in range(0, len(data), MAX_FRAME))


def body_of(response: httpx.Response) -> bytes:
    if response.is_success:
        return response.content
    try:
        raise _error(response.json())
    except (ValueError, KeyError, TypeError):
        raise ServerError(f"{response.url.host} answered {response.status_code} {response.reason_phrase}") from None


def models_of(response: httpx.Response) -> list[Summary]:
    return SUMMARIES.validate_python(json.loads(body_of(response))["data"])


def event_of(text: str | bytes) -> Event:
    body = json.loads(text)
    if body["type"] == "error":
        raise _error(body)
    return _EVENT.validate_python(body)


def _error(body: dict[str, Any]) -> HmnetError:
    return _ERRORS.get(body["error"]["type"], ServerError)(body["error"]["message"])


def _file(audio: Audio, sample_rate: int | None, stack: ExitStack) -> tuple[str, Any]:
    if isinstance(audio, str | os.PathLike):
        try:
            return Path(audio).name, stack.enter_context(Path(audio).open("rb"))
        except OSError as error:
            raise InputError(f"cannot read {audio}: {error.strerror}") from None
    if isinstance(audio, bytes) or hasattr(audio, "read"):
        return "the audio", audio
    if sample_rate is None:
        raise InputError("an array of samples needs sample_rate")
    # Sun's AU is the shortest header that carries floats exactly.
    return "the audio", struct.pack(">4s5I", b".snd", 24, 0xFFFFFFFF, 6, sample_rate, 1) + as_samples(audio).astype(
        ">f4"
    ).tobytes()
