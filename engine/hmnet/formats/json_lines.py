"""Results and events as JSON, each on one line."""

from functools import cache
from typing import Any

from pydantic import TypeAdapter

from hmnet.formats.info import RecordingInfo
from hmnet.results import Event, Result, Segment


def to_json(value: Result | Segment | Event) -> str:
    """Fields that do not apply are left out."""
    kind: type = type(value)
    return _adapter(kind).dump_json(value, exclude_none=True).decode()


def write_json(result: Result, recording: RecordingInfo) -> str:
    return to_json(result) + "\n"


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
