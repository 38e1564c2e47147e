"""What writers need to know besides the result."""

import re
from dataclasses import dataclass, field

from hmnet.formats.retiming import Subtitles
from hmnet.options import Settings
from hmnet.text import Writing


@dataclass(frozen=True)
class RecordingInfo:
    """A recording's name and language, and how its result was asked for."""

    name: str
    writing: Writing
    options: Settings = field(default_factory=Settings)
    subtitles: Subtitles | None = None  # if the result retimes them


def as_field(text: str) -> str:
    """Make text one field of a line that is split at spaces, and in which a leading semicolon starts a comment."""
    return re.sub(r"\s|^;", "_", text)
