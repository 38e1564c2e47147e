"""A JSON result whose segments wait on disk, so that memory does not grow with the recording."""

from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack
from functools import partial
from tempfile import SpooledTemporaryFile

from starlette.responses import Response, StreamingResponse

from hmnet.formats import to_json
from hmnet.options import Options
from hmnet.pipeline.recordings import result_without_segments
from hmnet.recognizer import Recognizer
from hmnet.results import Done, Event, Final

_IN_MEMORY = 1 << 20


async def json_result(slices: AsyncIterator[list[Event]], recognizer: Recognizer, options: Options) -> Response:
    with ExitStack() as stack:
        spool = stack.enter_context(SpooledTemporaryFile(_IN_MEMORY))
        texts = list[str]()
        done = Done(0)
        async for events in slices:
            for event in events:
                if isinstance(event, Final):
                    spool.write(b"," * bool(texts) + to_json(event.segment).encode())
                    texts.append(event.segment.text)
                elif isinstance(event, Done):
                    done = event
        head = to_json(result_without_segments(recognizer.model, options, texts, done)).removesuffix("]}").encode()
        size = spool.tell()
        spool.seek(0)
        if size < _IN_MEMORY:
            return Response(head + spool.read() + b"]}", media_type="application/json")
        closing = stack.pop_all()

    def body() -> Iterator[bytes]:
        with closing:
            yield head
            yield from iter(partial(spool.read, _IN_MEMORY // 16), b"")
            yield b"]}"

    return StreamingResponse(body(), media_type="application/json")
