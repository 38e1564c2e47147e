"""What a server sends, as results, events and errors."""

import json
from typing import Annotated, Any

import httpx
from pydantic import Field, TypeAdapter

from hmnet_client.shared import errors, results, summary


class ServerError(errors.HmnetError):
    """The server could not be reached, refused the key, or failed."""


_RESULT = TypeAdapter(results.Result)
_SUMMARIES = TypeAdapter(list[summary.Summary])
_EVENT: TypeAdapter[results.Event] = TypeAdapter(Annotated[results.Event, Field(discriminator="type")])
_ERRORS = {
    "invalid_request": errors.InputError,
    "mismatch": errors.InputError,
    "too_large": errors.LimitError,
    "unknown_model": errors.UnknownModelError,
    "model_unavailable": errors.ModelError,
    "busy": errors.BusyError,
}


def result_of(response: httpx.Response) -> results.Result:
    return _RESULT.validate_json(_body_of(response))


def models_of(response: httpx.Response) -> list[summary.Summary]:
    return _SUMMARIES.validate_python(json.loads(_body_of(response))["data"])


def event_of(message: str | bytes) -> results.Event:
    body = json.loads(message)
    if body["type"] == "error":
        raise _error(body)
    return _EVENT.validate_python(body)


def refusal_of(status: int, reason: str, body: bytes) -> errors.HmnetError:
    """Return the error for a refused request, or for a refused socket."""
    try:
        return _error(json.loads(body))
    except (ValueError, KeyError, TypeError):  # a proxy has answered
        return ServerError(f"the server answered {status} {reason}")


def _body_of(response: httpx.Response) -> bytes:
    if not response.is_success:
        raise refusal_of(response.status_code, response.reason_phrase, response.content)
    return response.content


def _error(body: dict[str, Any]) -> errors.HmnetError:
    kind = _ERRORS.get(body["error"]["type"], ServerError)
    return kind(body["error"]["message"])
