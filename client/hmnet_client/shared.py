"""The engine's own types if it is installed, so that results compare equal; otherwise the copies in this wheel."""

from importlib.util import find_spec
from typing import TYPE_CHECKING

_engine = find_spec("hmnet")
if TYPE_CHECKING or (_engine and _engine.origin):  # a mere folder named hmnet has no origin
    from hmnet import errors, options, results, summary
else:
    from hmnet_client._engine import errors, options, results, summary

__all__ = ["errors", "options", "results", "summary"]
