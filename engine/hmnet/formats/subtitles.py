"""SubRip and WebVTT files."""

import html
import math
import re

from hmnet.formats.cues import Cue, for_display, time_range
from hmnet.formats.info import RecordingInfo
from hmnet.formats.line_breaking import cues_of
from hmnet.results import Result
from hmnet.text import Writing

# SubRip has no escapes, and players act on HTML's tags and on ASS's codes. Full-width forms look alike and do nothing.
_SRT_MARKUP = re.compile(r"[<>{}]|\\(?=[Nnh])")
_TO_FULL_WIDTH = 0xFEE0  # from ASCII, in code points


def write_srt(result: Result, recording: RecordingInfo) -> str:
    cues = _cues(result, recording, visible_labels=True)
    if recording.subtitles and recording.subtitles.format == "srt":
        return recording.subtitles.with_times(cues)
    blocks = []
    for number, cue in enumerate(cues, 1):
        text = _label(cue.speaker) + "\n".join(cue.lines)
        inert = _SRT_MARKUP.sub(lambda match: chr(ord(match[0]) + _TO_FULL_WIDTH), text)
        blocks.append(f"{number}\n{time_range(cue, ',')}\n{inert}\n\n")
    return "".join(blocks)


def write_vtt(result: Result, recording: RecordingInfo) -> str:
    cues = _cues(result, recording, visible_labels=False)
    if recording.subtitles and recording.subtitles.format == "vtt":
        return recording.subtitles.with_times(cues)
    blocks = ["WEBVTT\n\n"]
    for cue in cues:
        voice = f"<v {_escaped(' '.join(cue.speaker.split()))}>" if cue.speaker else ""
        text = "\n".join(map(_escaped, cue.lines))
        blocks.append(f"{time_range(cue, '.')}\n{voice}{text}\n\n")
    return "".join(blocks)


def _cues(result: Result, recording: RecordingInfo, *, visible_labels: bool) -> list[Cue]:
    if recording.subtitles:
        cues = [Cue(segment.start, segment.end, segment.text.splitlines()) for segment in result.segments]
        return for_display(cues, result.duration)

    segments = [segment for segment in result.segments if segment.text]
    starts = [segment.start for segment in segments] + [math.inf]
    cues = []
    for segment, next_start in zip(segments, starts[1:], strict=True):
        writing = recording.writing_of(segment)
        line_length = recording.options.line_length or writing.line_length
        label_length = _label_length(segment.speaker, writing) if visible_labels else 0
        cues += cues_of(segment, writing, line_length, label_length, max(next_start, segment.end))
    return for_display(sorted(cues, key=lambda cue: cue.start), result.duration)


def _label(speaker: str | None) -> str:
    return f"[{' '.join(speaker.split())}] " if speaker else ""


def _label_length(speaker: str | None, writing: Writing) -> int:
    """Scripts without spaces have wide characters, and two Latin letters of a name take the room of one."""
    narrow = 0 if writing.separator else sum(map(str.isascii, "".join((speaker or "").split())))
    return len(_label(speaker)) - narrow // 2


def _escaped(text: str) -> str:
    return html.escape(text, quote=False)
