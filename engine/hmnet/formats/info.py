"""What writers need to know besides the result."""

import re
from dataclasses import dataclass, field

from hmnet.formats.retiming import Subtitles
from hmnet.options import Settings
from hmnet.results import Segment
from hmnet.text import Writing, writing_for


@dataclass(frozen=True)
class RecordingInfo:
    """A recording's name and language, and how its result was asked for."""

    name: str
    writing: Writing  # for segments that state no language
    options: Settings = field(default_factory=Settings)
    subtitles: Subtitles | None = None  # if the result retimes them

    def writing_of(self, segment: Segment) -> Writing:
        return writing_for(segment.language, self.writing)


def as_field(text: str) -> str:
    """Make text one field of a line that is split at spaces, and in which a leading semicolon starts a comment."""
    return re.sub(r"\s|^;", "_", text)
