"""Speech recognition with HMnets.

>>> import hmnet
>>> hmnet.load().recognize("a.wav").text
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from hmnet.errors import BusyError, HmnetError, InputError, LimitError, ModelError, UnknownModelError
from hmnet.results import (
    Alternative,
    Done,
    Event,
    Final,
    Partial,
    Phone,
    Ready,
    Result,
    Revision,
    Segment,
    Skipped,
    Word,
)

if TYPE_CHECKING:
    from hmnet.pipeline.stream import Stream
    from hmnet.recognizer import Recognizer, load

__all__ = [
    "Alternative",
    "BusyError",
    "Done",
    "Event",
    "Final",
    "HmnetError",
    "InputError",
    "LimitError",
    "ModelError",
    "Partial",
    "Phone",
    "Ready",
    "Recognizer",
    "Result",
    "Revision",
    "Segment",
    "Skipped",
    "Stream",
    "UnknownModelError",
    "Word",
    "load",
]


def __getattr__(name: str) -> Any:
    """Import the engine on first use, so that the client can have the result types without numba."""
    if name in __all__:
        return getattr(import_module("hmnet.recognizer"), name)
    raise AttributeError(f"module 'hmnet' has no attribute {name!r}")
