"""One table from the engine's errors to HTTP statuses, close codes and error bodies."""

from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel
from starlette.responses import JSONResponse

from hmnet.errors import BusyError, HmnetError, InputError, LimitError, ModelError, UnknownModelError


class UnauthorizedError(HmnetError):
    """The API key is missing or wrong."""


class ForbiddenError(HmnetError):
    """The request comes from a web page that may not use the server."""


class TooSlowError(HmnetError):
    """The client has stopped sending, or sends too slowly."""


class NoSpeechError(HmnetError):
    """A stream's `no_input_timeout` has passed without speech."""


class NoRouteError(HmnetError):
    """The server has nothing at this address."""


class BadMessageError(InputError):
    """A socket's message cannot be understood. It has changed nothing, so a protocol may carry on."""


class MismatchError(HmnetError):
    """An alignment does not fit, and the format asked for has no field to say so."""


class ErrorDetail(BaseModel):
    """What went wrong, for people and for programs."""

    message: str
    type: str
    param: None = None  # OpenAI's clients look for these two
    code: None = None


class ErrorBody(BaseModel):
    """The body of every error response."""

    error: ErrorDetail


@dataclass(frozen=True)
class Refusal:
    """How one kind of error is reported, over HTTP and on a socket."""

    type: str
    status: int
    close_code: int


_REFUSALS: dict[type[Exception], Refusal] = {
    InputError: Refusal("invalid_request", 400, 4400),
    UnauthorizedError: Refusal("unauthorized", 401, 4401),
    ForbiddenError: Refusal("forbidden", 403, 4403),
    UnknownModelError: Refusal("unknown_model", 404, 4404),
    NoRouteError: Refusal("invalid_request", 404, 4404),
    TooSlowError: Refusal("timeout", 408, 4408),
    NoSpeechError: Refusal("no_input", 408, 4408),
    LimitError: Refusal("too_large", 413, 1009),
    ModelError: Refusal("model_unavailable", 422, 4422),
    MismatchError: Refusal("mismatch", 422, 4422),
    BusyError: Refusal("busy", 503, 1013),
    Exception: Refusal("internal", 500, 1011),
}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "2"}}
DOCUMENTED: dict[int | str, dict[str, Any]] = {
    refusal.status: {"model": ErrorBody, "description": refusal.type} for refusal in reversed(_REFUSALS.values())
}


def refusal_of(error: Exception) -> Refusal:
    return next(_REFUSALS[kind] for kind in type(error).__mro__ if kind in _REFUSALS)


def error_body(error: Exception) -> dict[str, Any]:
    message = str(error) if isinstance(error, HmnetError) else "the server failed; its log has the cause"
    printable = message.encode(errors="replace").decode()
    return ErrorBody(error=ErrorDetail(message=printable, type=refusal_of(error).type)).model_dump()


def error_response(error: Exception) -> JSONResponse:
    status = refusal_of(error).status
    return JSONResponse(error_body(error), status, _HEADERS.get(status))
