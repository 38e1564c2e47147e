"""Receiving a recording, as the raw body or in a form, within the limits of size and time."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import AsyncExitStack
from dataclasses import dataclass
from tempfile import SpooledTemporaryFile
from typing import IO, Annotated, Any

from fastapi import Depends, Request
from starlette.datastructures import FormData, UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser

from hmnet._util.textfile import decode_text
from hmnet.errors import InputError, LimitError
from hmnet_server.admission import Spool
from hmnet_server.errors import TooSlowError
from hmnet_server.service import TheService
from hmnet_server.settings import ServerSettings

_IN_MEMORY = 1 << 20


@dataclass(frozen=True)
class Upload:
    file: IO[bytes]
    name: str
    form: FormData
    max_field_bytes: int

    def data(self, field: str) -> bytes | None:
        """Return a field that was sent as text or as a file."""
        value = self.form.get(field)
        data = value.file.read(self.max_field_bytes + 1) if isinstance(value, UploadFile) else value and value.encode()
        if data and len(data) > self.max_field_bytes:
            raise LimitError(f"the field `{field}` is larger than the limit of {self.max_field_bytes} bytes")
        return data or None

    def text(self, field: str) -> str | None:
        data = self.data(field)
        return decode_text(data, f"the field `{field}`") if data else None

    def texts(self, field: str) -> list[str]:
        return [value for name in (field, f"{field}[]") for value in self.form.getlist(name) if isinstance(value, str)]


async def _upload(request: Request, service: TheService) -> AsyncIterator[Upload]:
    settings = service.settings
    async with AsyncExitStack() as stack:
        body = _body(request, settings, stack.enter_context(service.admission.upload()))
        try:
            async with asyncio.timeout(settings.upload_timeout):
                if request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
                    upload = await _from_form(request, body, settings, stack)
                else:
                    file = stack.enter_context(SpooledTemporaryFile(_IN_MEMORY))  # noqa: SIM115
                    async for chunk in body:
                        file.write(chunk)
                    upload = Upload(file, "the audio", FormData(), settings.max_field_bytes)
        except TimeoutError:
            raise TooSlowError("the upload stalled, or took longer than the limit") from None
        upload.file.seek(0)
        yield upload


async def _body(request: Request, settings: ServerSettings, spool: Spool) -> AsyncGenerator[bytes, None]:
    chunks, size = request.stream(), int(request.headers.get("content-length", 0))
    while size <= settings.max_upload_bytes:
        async with asyncio.timeout(settings.idle_timeout):
            if (chunk := await anext(chunks, None)) is None:
                return
        size = max(size, spool.size + len(chunk))
        if size <= settings.max_upload_bytes:
            spool.grow(len(chunk))
            yield chunk
    raise LimitError(f"the upload is larger than the limit of {settings.max_upload_bytes} bytes")


async def _from_form(
    request: Request, body: AsyncGenerator[bytes, None], settings: ServerSettings, stack: AsyncExitStack
) -> Upload:
    parser = MultiPartParser(
        request.headers, body, max_files=8, max_fields=1100, max_part_size=settings.max_field_bytes
    )
    try:
        form = await parser.parse()
    except (MultiPartException, ValueError) as error:
        reason = getattr(error, "message", "it is not well formed")
        raise (LimitError if "maximum" in reason.lower() else InputError)(f"cannot read the form: {reason}") from None
    stack.push_async_callback(form.close)
    if not isinstance(file := form.get("file"), UploadFile):
        raise InputError("the form needs the audio as a file in the field `file`")
    return Upload(file.file, (file.filename or "the audio")[-200:], form, settings.max_field_bytes)


def describe_body(
    fields: dict[str, dict[str, Any]], required: tuple[str, ...] = (), *, raw: bool = False
) -> dict[str, Any]:
    """Return OpenAPI for a body that `Upload` reads. FastAPI would spool a form before any limit could apply."""
    binary = {"type": "string", "format": "binary"}
    properties = {"file": binary} | {name: {"type": "string"} | schema for name, schema in fields.items()}
    content = {
        "multipart/form-data": {"schema": {"type": "object", "properties": properties, "required": ["file", *required]}}
    }
    return {
        "requestBody": {
            "required": True,
            "content": content | ({"application/octet-stream": {"schema": binary}} if raw else {}),
        }
    }


TheUpload = Annotated[Upload, Depends(_upload)]
