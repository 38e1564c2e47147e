"""Giving the cues of a SubRip or WebVTT file the times at which they are said."""

import html
import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from statistics import fmean
from typing import Literal, NamedTuple, Self

from hmnet.errors import InputError
from hmnet.formats.cues import Cue, time_range
from hmnet.formats.timed_text import locate
from hmnet.results import Result, Segment, Word

_TIME = r"(?:\d{1,6}:)?\d{1,2}:\d{1,2}[,.]\d{1,3}"
_TIMING = re.compile(rf"\s*({_TIME})\s*-->\s*({_TIME})(?!\d)")
_MEANT_AS_TIMING = re.compile(r"\s*-?\d+[:：]\d[^>]*>\s*-?\d+[:：]\d")
_MARKUP = re.compile(r"<rt>[^<]*|</?[A-Za-z][^<>]*>|<\d[\d:.]*>|\{\\[^{}]*\}")  # <rt> holds the reading over a word
_INNER_TIME = re.compile(rf"<{_TIME}>")
# A line may open with its speaker or with a sound, in brackets.
_UNSPOKEN = re.compile(r"(?m)^[- ]*(?:[(（\[［【][^()（）\[\]［］【】\n]*[)）\]］】] *)+")


class _WrittenCue(NamedTuple):
    """A cue as the file has it."""

    line: int  # of its times, from 0
    start: float
    end: float
    text: str  # without markup

    @property
    def speech(self) -> str:
        speech = _UNSPOKEN.sub("", self.text)
        return speech + "\n" if any(map(str.isalnum, speech)) else ""


@dataclass(frozen=True)
class Subtitles:
    """A subtitle file. Align its `transcript`, and pass the result through `retime`."""

    format: Literal["srt", "vtt"]
    _lines: list[str]
    _cues: list[_WrittenCue]

    @classmethod
    def parse(cls, text: str) -> Self | None:
        """Return None if the text is not a subtitle file."""
        lines = re.split(r"\r\n?|\n", text.removeprefix("\ufeff").strip())
        timings = {number: match for number, line in enumerate(lines) if (match := _TIMING.match(line))}
        if not timings:
            return None
        for number, line in enumerate(lines):
            if number not in timings and _MEANT_AS_TIMING.match(line):
                raise InputError(
                    f"line {number + 1} of the subtitles: times must be like 00:01:02,500 --> 00:01:04,000"
                )

        is_vtt = lines[0].upper().startswith("WEBVTT")
        stops = [*timings, len(lines)][1:]
        cues = []
        for (number, timing), stop in zip(timings.items(), stops, strict=True):
            payload = _payload(lines[number + 1 : stop], is_vtt, is_last=stop == len(lines))
            cues.append(_WrittenCue(number, _seconds(timing[1]), _seconds(timing[2]), payload))
        return cls("vtt" if is_vtt else "srt", lines, cues)

    @property
    def transcript(self) -> str:
        return "".join(cue.speech for cue in self._cues)

    def retime(self, aligned: Result) -> Result:
        """Return a result with one segment for each cue."""
        segments = []
        voice = aligned.segments[0].voice if aligned.segments else ""
        language = aligned.segments[0].language if aligned.segments else "und"
        for number, (cue, words) in enumerate(zip(self._cues, self._words_by_cue(aligned.words), strict=True)):
            segment = Segment(number, cue.text, cue.start, cue.end, 0, voice, words=words, language=language)
            if words:
                segment.start = words[0].start
                segment.end = words[-1].end
                segment.confidence = round(fmean(word.confidence for word in words), 3)
            segments.append(segment)
        self._move_unspoken(segments)
        return replace(aligned, text="\n".join(cue.text for cue in self._cues), segments=segments)

    def with_times(self, cues: Sequence[Cue]) -> str:
        """Return the file with its numbers, styles and comments, and these times."""
        lines = [_INNER_TIME.sub("", line) for line in self._lines]  # they would lie outside their cue
        for written, cue in zip(self._cues, cues, strict=True):
            times = time_range(cue, "." if self.format == "vtt" else ",")
            lines[written.line] = _TIMING.sub(times, lines[written.line], count=1)
        return "\n".join(lines) + "\n\n"

    def _words_by_cue(self, words: list[Word]) -> list[list[Word]]:
        offsets = locate(words, self.transcript)
        if offsets is None:
            raise InputError("subtitles are retimed as text, not as kana or phones")
        ends = list(accumulate(len(cue.speech) for cue in self._cues))
        grouped: list[list[Word]] = [[] for _ in self._cues]
        for word, offset in zip(words, offsets, strict=True):
            first_letter = next((step for step, letter in enumerate(word.text) if letter.isalnum()), 0)
            grouped[bisect_right(ends, offset + first_letter)].append(word)
        return grouped

    def _move_unspoken(self, segments: list[Segment]) -> None:
        """A cue with no speech moves as far as the next with speech, or else the last, but not past its neighbours."""
        spoken = [segment for segment in segments if segment.words]
        passed = 0
        previous_end = 0.0
        for segment in segments:
            if segment.words:
                passed += 1
            elif spoken:
                guide = spoken[min(passed, len(spoken) - 1)]
                shift = guide.start - self._cues[guide.id].start
                limit = guide.start if passed < len(spoken) else float("inf")
                segment.start = round(min(max(segment.start + shift, previous_end), limit), 3)
                segment.end = round(min(max(segment.end + shift, segment.start), limit), 3)
            previous_end = segment.end


def _payload(lines: list[str], is_vtt: bool, *, is_last: bool) -> str:
    """Return a cue's text, given the lines between its times and the next cue's."""
    lines = [line.strip() for line in lines]
    if is_vtt and "" in lines:  # comments and the next cue's name come after a blank line
        lines = lines[: lines.index("")]
    elif lines and lines[-1].isdecimal() and not is_last:
        lines.pop()
    plain = _MARKUP.sub("", "\n".join(lines))
    plain = html.unescape(plain) if is_vtt else plain
    return "\n".join(line.strip() for line in plain.splitlines() if line.strip())


def _seconds(time: str) -> float:
    seconds = 0.0
    for part in time.replace(",", ".").split(":"):
        seconds = 60 * seconds + float(part)
    return seconds
