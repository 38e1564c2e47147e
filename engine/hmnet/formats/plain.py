"""Plain text: one line, or one for each speaker's turn."""

from itertools import groupby

from hmnet.formats.info import RecordingInfo
from hmnet.results import Result
from hmnet.text.joining import Passage, join


def write_text(result: Result, recording: RecordingInfo) -> str:
    spoken = [segment for segment in result.segments if segment.text]
    if not any(segment.speaker for segment in spoken):
        return _line(result.text)
    lines = []
    for speaker, turn in groupby(spoken, lambda segment: segment.speaker):
        text = join(map(Passage.of, turn), recording.writing)
        lines.append(_line(f"{speaker}: {text}" if speaker else text))
    return "".join(lines)


def _line(text: str) -> str:
    return " ".join(text.splitlines()) + "\n"
