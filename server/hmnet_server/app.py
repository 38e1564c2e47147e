"""The FastAPI application."""

import asyncio
import mimetypes
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

from fastapi import Depends, FastAPI, Request, WebSocket
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from fastapi.requests import HTTPConnection
from fastapi.responses import FileResponse, JSONResponse, Response
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException
from starlette.types import Scope

from hmnet.errors import HmnetError, InputError, explain
from hmnet_server.errors import DOCUMENTED, NoRouteError, error_body, error_response
from hmnet_server.middleware import RequestMiddleware
from hmnet_server.rest import formatting, info, openai
from hmnet_server.rest import native as native_rest
from hmnet_server.service import Service, TheService, header_key
from hmnet_server.settings import ServerSettings
from hmnet_server.sockets import native as native_socket
from hmnet_server.sockets import vosk
from hmnet_server.sockets.realtime import session as realtime

_PAGE = Path(__file__).parent / "page"
_PAGE_POLICY = "default-src 'self'; img-src 'self' data:; media-src 'self' blob:; frame-ancestors 'none'"
# Python otherwise takes them from Windows' registry, where they are often wrong, and browsers then refuse the files.
_PAGE_TYPES = {".js": "text/javascript", ".css": "text/css", ".html": "text/html", ".svg": "image/svg+xml"}
_ALWAYS_REVALIDATE = {"Cache-Control": "no-cache"}  # or after an upgrade a browser mixes old and new modules


class _PageFiles(StaticFiles):
    """The web page's scripts and styles."""

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(_ALWAYS_REVALIDATE)
        return response


def create_app(settings: ServerSettings | None = None) -> FastAPI:
    service = Service(settings or ServerSettings())

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        warming = asyncio.create_task(service.warm_up())
        yield
        warming.cancel()
        service.workers.close()

    app = FastAPIOffline(  # its /docs loads nothing from elsewhere
        title="hmnet",
        summary="Speech recognition. The WebSocket protocols, /v1/stream, /v1/realtime and /vosk, are in the manual.",
        version=version("hmnet"),
        lifespan=lifespan,
        redoc_url=None,
        exception_handlers={HmnetError: _refuse, RequestValidationError: _refuse, HTTPException: _refuse_route},
    )
    app.state.service = service
    _add_routes(app)
    app.add_middleware(RequestMiddleware, service=service)
    app.add_middleware(
        CORSMiddleware,
        allow_origins=service.settings.allowed_origins,
        allow_methods=["*"],
        allow_headers=["*"],
        expose_headers=["Retry-After", "X-Request-ID"],
    )
    return app


def _add_routes(app: FastAPI) -> None:
    for router in (native_rest.router, formatting.router, openai.router, info.router):
        app.include_router(router, dependencies=[Depends(_require_key)], responses=DOCUMENTED)
    # Each socket protocol has its own place for the key, and checks it itself.
    for router in (native_socket.router, realtime.router, vosk.router):
        app.include_router(router)
    app.include_router(info.probes)
    app.websocket("/{path:path}")(_unknown_socket)
    for suffix, media_type in _PAGE_TYPES.items():
        mimetypes.add_type(media_type, suffix)
    app.get("/", include_in_schema=False)(_page)
    app.mount("/page", _PageFiles(directory=_PAGE))


async def _require_key(
    request: Request, service: TheService, _: Annotated[object, Depends(HTTPBearer(auto_error=False))]
) -> None:
    service.require_key(header_key(request))


async def _page() -> FileResponse:
    return FileResponse(_PAGE / "index.html", headers={"Content-Security-Policy": _PAGE_POLICY} | _ALWAYS_REVALIDATE)


async def _unknown_socket(websocket: WebSocket) -> None:
    raise NoRouteError("there is no WebSocket at this address; use /v1/stream, /v1/realtime or /vosk")


async def _refuse(connection: HTTPConnection, error: Exception) -> JSONResponse:
    if isinstance(error, RequestValidationError):
        error = InputError(explain(error))
    connection.app.state.service.note_error(connection, error)
    return error_response(error)


async def _refuse_route(_: Request, error: HTTPException) -> JSONResponse:
    body = error_body(NoRouteError(f"{error.detail}; /docs lists the routes"))
    return JSONResponse(body, error.status_code, error.headers)
