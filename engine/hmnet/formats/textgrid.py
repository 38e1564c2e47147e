"""Praat's TextGrids."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from hmnet.formats.info import RecordingInfo
from hmnet.results import Phone, Result, Segment, Word

_Timed = Segment | Word | Phone
_SHORTEST_GRID = 0.001  # seconds; Praat refuses an empty one


def write_textgrid(result: Result, recording: RecordingInfo) -> str:
    """Speakers may overlap, so each has tiers of its own, named as the Montreal Forced Aligner names them."""
    from praatio import textgrid

    speakers = dict.fromkeys(segment.speaker for segment in result.segments) or {None: None}
    tiers = {}
    for speaker in speakers:
        segments = [segment for segment in result.segments if segment.speaker == speaker]
        for name, items in _tiers(segments, recording).items():
            tiers[f"{speaker} - {name}" if speaker else name] = _intervals(items)

    ends = [intervals[-1][1] for intervals in tiers.values() if intervals]
    duration = max(result.duration, _SHORTEST_GRID, *ends)
    grid = textgrid.Textgrid()
    for name, intervals in tiers.items():
        grid.addTier(textgrid.IntervalTier(name, intervals, 0, duration))
    with tempfile.TemporaryDirectory() as folder:
        grid.save(f"{folder}/grid", "long_textgrid", includeBlankSpaces=True)
        return Path(folder, "grid").read_text("utf-8")


def _tiers(segments: list[Segment], recording: RecordingInfo) -> dict[str, list[_Timed]]:
    words = [word for segment in segments for word in segment.words]
    tiers: dict[str, list[_Timed]] = {"segments": [*segments], "words": [*words]}
    for segment in segments:
        writing = recording.writing_of(segment)
        if syllables := [syllable for word in segment.words for syllable in writing.syllables(word.phones)]:
            tiers.setdefault(writing.syllable_tier, []).extend(syllables)
    tiers["phones"] = [phone for word in words for phone in word.phones]
    return tiers


def _intervals(items: Sequence[_Timed]) -> list[tuple[float, float, str]]:
    """A tier's intervals have a length, and do not overlap."""
    intervals = []
    previous_end = 0.0
    for item in items:
        start = max(item.start, previous_end)
        if item.end > start:
            intervals.append((start, item.end, item.text))
            previous_end = item.end
    return intervals
