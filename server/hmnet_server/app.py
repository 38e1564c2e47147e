"""The FastAPI application."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import FileResponse, JSONResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from hmnet.errors import HmnetError, InputError, explain
from hmnet_server import info, openai_api, rest, stream_api, vosk_api
from hmnet_server.errors import DOCUMENTED, error_body, error_response
from hmnet_server.gate import Gate
from hmnet_server.service import Service, TheService, header_key
from hmnet_server.settings import ServerSettings

_PAGE = Path(__file__).parent / "page"
_PAGE_POLICY = "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'"


def create_app(settings: ServerSettings | None = None) -> FastAPI:
    service = Service(settings or ServerSettings())

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        warming = asyncio.create_task(service.warm_up())
        yield
        warming.cancel()
        service.workers.close()

    app = FastAPI(
        title="hmnet",
        summary="Speech recognition. The WebSocket protocols, /v1/stream and /vosk, are described in the manual.",
        version=version("hmnet"),
        lifespan=lifespan,
        redoc_url=None,
        exception_handlers={HmnetError: _refuse, RequestValidationError: _refuse, HTTPException: _refuse_route},
    )
    app.state.service = service
    for router in (rest.router, openai_api.router, info.router):
        app.include_router(router, dependencies=[Depends(_require_key)], responses=DOCUMENTED)
    for router in (info.probes, stream_api.router, vosk_api.router):
        app.include_router(router)
    app.get("/", include_in_schema=False)(_page)
    app.mount("/page", StaticFiles(directory=_PAGE))
    app.add_middleware(Gate, service=service)
    origins = service.settings.allowed_origins
    exposed = ["Retry-After", "X-Request-ID"]
    app.add_middleware(
        CORSMiddleware, allow_origins=origins, allow_methods=["*"], allow_headers=["*"], expose_headers=exposed
    )
    return app


async def _require_key(
    request: Request, service: TheService, _: Annotated[object, Depends(HTTPBearer(auto_error=False))]
) -> None:
    service.require_key(header_key(request))


async def _page() -> FileResponse:
    return FileResponse(_PAGE / "index.html", headers={"Content-Security-Policy": _PAGE_POLICY})


async def _refuse(request: Request, error: Exception) -> JSONResponse:
    error = InputError(explain(error)) if isinstance(error, RequestValidationError) else error
    request.app.state.service.note_error(request, error)
    return error_response(error)


async def _refuse_route(_: Request, error: HTTPException) -> JSONResponse:
    return JSONResponse(error_body(InputError(error.detail)), error.status_code, error.headers)
