"""Results as JSON, subtitles, CTM, TextGrids and lattices."""

import html
import re
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal

from pydantic import TypeAdapter

from hmnet.results import Event, Phone, Result, Segment, Word
from hmnet.text import Writing

Format = Literal["text", "json", "ctm", "srt", "vtt", "textgrid", "slf"]
_CUE_SECONDS, _CUE_CHARACTERS = 7.0, 42


@dataclass(frozen=True)
class RecordingInfo:
    """What some formats need to know besides the result."""

    name: str  # of the recording
    writing: Writing


def to_json(value: Result | Segment | Event) -> str:
    """Fields that do not apply are left out."""
    kind: type = type(value)
    return _adapter(kind).dump_json(value, exclude_none=True).decode()


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def _ctm(result: Result, source: RecordingInfo) -> str:
    name = _field(source.name)
    return "".join(
        f"{name} 1 {word.start:.2f} {word.end - word.start:.2f} {_field(word.text)} {word.confidence:.2f}\n"
        for word in result.words
        if not word.filler
    )


def _field(text: str) -> str:
    return re.sub(r"\s|^;", "_", text)


def _cues(result: Result) -> Iterator[tuple[float, float, str]]:
    """Yield each segment, cut at its widest gaps until the pieces can be read at a glance."""

    def pieces(words: list[Word]) -> Iterator[list[Word]]:
        short = (
            words[-1].end - words[0].start <= _CUE_SECONDS and sum(len(word.text) for word in words) <= _CUE_CHARACTERS
        )
        if short or len(words) == 1:
            yield words
            return
        middle = len(words) / 2
        cut = max(range(1, len(words)), key=lambda n: words[n].start - words[n - 1].end - 0.3 * abs(n / middle - 1))
        yield from pieces(words[:cut])
        yield from pieces(words[cut:])

    for segment in result.segments:
        spoken, rest = [word for word in segment.words if not word.filler], segment.text
        for piece in pieces(spoken) if spoken else ():
            end = 0
            for word in piece:
                end = max(rest.find(word.text, end), end) + len(word.text)
            end = len(rest) if piece[-1] is spoken[-1] else end
            yield piece[0].start, piece[-1].end, " ".join(rest[:end].split())
            rest = rest[end:]


def _clock(seconds: float, point: str) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds // 1000:02}{point}{milliseconds % 1000:03}"


def _srt(result: Result, source: RecordingInfo) -> str:
    cues = enumerate(_cues(result), 1)
    return "".join(f"{n}\n{_clock(start, ',')} --> {_clock(end, ',')}\n{text}\n\n" for n, (start, end, text) in cues)


def _vtt(result: Result, source: RecordingInfo) -> str:
    cues = (
        f"{_clock(start, '.')} --> {_clock(end, '.')}\n{html.escape(text, False)}\n\n"
        for start, end, text in _cues(result)
    )
    return "WEBVTT\n\n" + "".join(cues)


def _textgrid(result: Result, source: RecordingInfo) -> str:
    from praatio import textgrid

    phones = [phone for word in result.words for phone in word.phones]
    morae = [mora for word in result.words for mora in source.writing.syllables(word.phones)]
    tiers: dict[str, list[Segment] | list[Word] | list[Phone]] = {"segments": result.segments, "words": result.words}
    tiers |= {"morae": morae, "phones": phones} if morae else {"phones": phones}
    grid = textgrid.Textgrid()
    for name, items in tiers.items():
        intervals = [(item.start, item.end, item.text) for item in items if item.end > item.start]
        grid.addTier(textgrid.IntervalTier(name, intervals, 0, max(result.duration, 0.001)))
    with tempfile.TemporaryDirectory() as folder:
        grid.save(f"{folder}/grid", "long_textgrid", includeBlankSpaces=True)
        return Path(folder, "grid").read_text("utf-8")


def _slf(result: Result, source: RecordingInfo) -> str:
    lattices = (segment.lattice or "" for segment in result.segments)
    return "\n".join(lattice.replace("UTTERANCE=", f"UTTERANCE={_field(source.name)}-", 1) for lattice in lattices)


@dataclass(frozen=True)
class Writer:
    write: Callable[[Result, RecordingInfo], str]
    suffix: str
    media_type: str = "text/plain; charset=utf-8"


WRITERS: dict[Format, Writer] = {
    "text": Writer(lambda result, _: " ".join(result.text.splitlines()) + "\n", ".txt"),
    "json": Writer(lambda result, _: to_json(result) + "\n", ".json", "application/json"),
    "ctm": Writer(_ctm, ".ctm"),
    "srt": Writer(_srt, ".srt"),
    "vtt": Writer(_vtt, ".vtt", "text/vtt; charset=utf-8"),
    "textgrid": Writer(_textgrid, ".TextGrid"),
    "slf": Writer(_slf, ".slf"),
}
