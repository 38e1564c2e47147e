"""Receiving a file, as the raw body or in a form, within the limits of size and time."""

import asyncio
import os
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from tempfile import SpooledTemporaryFile
from typing import IO, Annotated, Any

from fastapi import Depends, Request
from starlette.datastructures import FormData, UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser

from hmnet._util.textfile import decode_text
from hmnet.errors import BusyError, InputError, LimitError
from hmnet_server.admission import UploadSlot
from hmnet_server.errors import TooSlowError
from hmnet_server.service import Service, TheService, log

IN_MEMORY_BYTES = 1 << 20  # anything larger is held in a temporary file
_MAX_FILES = 8
_MAX_FIELDS = 1100  # each of OpenAI's keywords is one
_MAX_NAME_LENGTH = 200
_UNNAMED = "the audio"


@dataclass(frozen=True)
class Upload:
    """A file that has arrived whole, and the other fields of its form."""

    file: IO[bytes]
    name: str
    form: FormData
    max_field_bytes: int
    cleanup: AsyncExitStack  # runs once the response has been sent, or has failed

    def data(self, field: str) -> bytes | None:
        """Return a field that was sent as text or as a file."""
        value = self.form.get(field)
        if value is None:
            return None
        data = value.encode() if isinstance(value, str) else value.file.read(self.max_field_bytes + 1)
        if len(data) > self.max_field_bytes:
            raise LimitError(f"the field `{field}` is larger than the limit of {self.max_field_bytes} bytes")
        return data

    def text(self, field: str) -> str | None:
        data = self.data(field)
        return None if data is None else decode_text(data, f"the field `{field}`")

    def texts(self, field: str) -> list[str]:
        """Return a repeated field, whose name may end in []."""
        values = self.form.getlist(field) + self.form.getlist(f"{field}[]")
        return [value for value in values if isinstance(value, str)]


async def _audio_upload(request: Request, service: TheService) -> AsyncIterator[Upload]:
    async with _received(request, service, service.settings.max_upload_bytes) as upload:
        yield upload


TheUpload = Annotated[Upload, Depends(_audio_upload)]


async def result_upload(request: Request, service: TheService) -> AsyncIterator[Upload]:
    """A result is read into memory, so its limit is lower."""
    settings = service.settings
    async with _received(request, service, min(settings.max_result_bytes, settings.max_upload_bytes)) as upload:
        yield upload


@asynccontextmanager
async def _received(request: Request, service: Service, max_bytes: int) -> AsyncIterator[Upload]:
    """The upload keeps its slot and its temporary files until the response has been sent."""
    settings = service.settings
    is_form = request.headers.get("content-type", "").lower().startswith("multipart/form-data")
    receive = _from_form if is_form else _from_body
    async with _disk_failure_explained(), AsyncExitStack() as stack:
        slot = stack.enter_context(service.admission.upload())
        chunks = _chunks(request, service, slot, max_bytes)
        try:
            async with asyncio.timeout(settings.upload_timeout):
                upload = await receive(request, chunks, settings.max_field_bytes, stack)
        except TimeoutError:
            raise TooSlowError("the upload stalled, or took longer than the limit") from None
        if not upload.file.seek(0, os.SEEK_END):
            raise InputError("the upload is empty")
        upload.file.seek(0)
        yield upload


@asynccontextmanager
async def _disk_failure_explained() -> AsyncIterator[None]:
    """Uploads and large results are held in temporary files. Another replica, or a later try, may have room."""
    try:
        yield
    except OSError as error:
        log.error("cannot write a temporary file: %s", error.strerror)
        raise BusyError(f"the server cannot write a temporary file: {error.strerror}") from None


async def _chunks(request: Request, service: Service, slot: UploadSlot, max_bytes: int) -> AsyncGenerator[bytes, None]:
    _check_size(int(request.headers.get("content-length", 0)), max_bytes)
    chunks = request.stream()
    while True:
        async with asyncio.timeout(service.settings.idle_timeout):
            chunk = await anext(chunks, None)
        if chunk is None:
            return
        _check_size(slot.size + len(chunk), max_bytes)
        service.admission.reserve_disk(slot, len(chunk))
        yield chunk


def _check_size(size: int, max_bytes: int) -> None:
    if size > max_bytes:
        raise LimitError(f"the upload is larger than the limit of {max_bytes} bytes")


async def _from_body(
    _: Request, chunks: AsyncGenerator[bytes, None], max_field_bytes: int, stack: AsyncExitStack
) -> Upload:
    file = stack.enter_context(SpooledTemporaryFile(IN_MEMORY_BYTES))  # noqa: SIM115
    async for chunk in chunks:
        file.write(chunk)
    return Upload(file, _UNNAMED, FormData(), max_field_bytes, stack)


async def _from_form(
    request: Request, chunks: AsyncGenerator[bytes, None], max_field_bytes: int, stack: AsyncExitStack
) -> Upload:
    parser = MultiPartParser(
        request.headers, chunks, max_files=_MAX_FILES, max_fields=_MAX_FIELDS, max_part_size=max_field_bytes
    )
    try:
        form = await parser.parse()
    except MultiPartException as error:
        kind = LimitError if "maximum" in error.message.lower() else InputError
        raise kind(f"cannot read the form: {error.message}") from None
    except ValueError:
        raise InputError("cannot read the form: it is not well formed") from None
    stack.push_async_callback(form.close)
    part = form.get("file")
    if not isinstance(part, UploadFile):
        raise InputError("the form needs the audio as a file in the field `file`")
    name = part.filename or _UNNAMED
    return Upload(part.file, name[-_MAX_NAME_LENGTH:], form, max_field_bytes, stack)


def describe_body(
    fields: dict[str, dict[str, Any]], required: tuple[str, ...] = (), *, raw: bool = False
) -> dict[str, Any]:
    """Return OpenAPI for a body that `Upload` reads. FastAPI would spool a form before any limit could apply."""
    binary = {"type": "string", "format": "binary"}
    properties = {name: {"type": "string"} | schema for name, schema in fields.items()}
    form = {"type": "object", "properties": {"file": binary} | properties, "required": ["file", *required]}
    content: dict[str, Any] = {"multipart/form-data": {"schema": form}}
    if raw:
        content["application/octet-stream"] = {"schema": binary}
    return {"requestBody": {"required": True, "content": content}}
