"""Transcripts with times: HTK's label files, and Praat's TextGrids."""

import math
import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from hmnet._util.textfile import read_text
from hmnet.errors import InputError
from hmnet.text import guess_language, writing_for
from hmnet.text.terms import PAUSE
from hmnet_training.corpus.pieces import piece_of, split_at_gaps
from hmnet_training.corpus.utterance import Findings, Utterance

_TIME = r"\d{1,13}(?:\.\d*)?"
_TIMED_LINE = re.compile(rf"\s*(?P<start>{_TIME})\s+(?P<end>{_TIME})\s+(?P<label>\S+)(\s+\S+)*\s*")
_IN_CONTEXT = re.compile(r"^\S+?-(\S+?)\+.*")  # a triphone or a full-context label
_PAUSES = {"", "sil", "silb", "sile", "sp", "pau", "h#", "<sil>", "<eps>", PAUSE}
_HTK_UNIT = 1e-7  # seconds
_LEAST_HTK_END = 100_000  # times that end later than this are not seconds
_TIER_NAMES = {"phones": "phon|音素", "words": "word|単語", "other": "mora|syll|モーラ"}
_LEAST_PAUSE_SECONDS = 0.02


class Interval(NamedTuple):
    """A labelled stretch, in seconds."""

    start: float
    end: float
    label: str


Tiers = dict[str, list[Interval]]  # one speaker's, by their kinds


def read_lab(path: Path, recording: Utterance) -> Findings:
    """The file has text, or lines of `start end phone` in seconds or in HTK's units."""
    recording = replace(recording, origin=str(path))
    text = read_text(path)
    lines = {number: _TIMED_LINE.fullmatch(line) for number, line in enumerate(text.splitlines(), 1) if line.strip()}
    timed = [line for line in lines.values() if line]
    if len(timed) < max(2, len(lines) / 2):
        yield replace(recording, text=recording.text or text.strip())
        return

    unit = _HTK_UNIT if float(timed[-1]["end"]) > _LEAST_HTK_END else 1
    phones: list[Interval] = []
    for number, line in lines.items():
        earliest = phones[-1].start if phones else 0
        if line and float(line["start"]) * unit >= earliest:
            centre = _IN_CONTEXT.sub(r"\1", line["label"])
            phones.append(Interval(float(line["start"]) * unit, float(line["end"]) * unit, centre))
        else:
            yield f"{path}, line {number}: expected a start, an end and a phone, later than the line before"
    if recording.text:
        yield _with_phones(recording, _spoken(phones))
    else:
        yield from _pieces(recording, _spoken(phones), [])


def read_textgrid(path: Path, recording: Utterance) -> Findings:
    """Tiers go by their names. Without words or phones, each interval is an utterance, and each tier a speaker."""
    recording = replace(recording, origin=str(path))
    speakers = _tiers_by_speaker(path)
    if not speakers:
        yield f"{path} has no labelled intervals"
    aligned = {speaker: tiers for speaker, tiers in speakers.items() if "words" in tiers or "phones" in tiers}
    speakers = aligned or speakers
    for speaker, tiers in speakers.items():
        own = replace(recording, speaker=speaker) if len(speakers) > 1 else recording
        if aligned:
            yield from _pieces(own, _spoken(tiers.get("phones", [])), _spoken(tiers.get("words", [])))
        else:
            for start, end, text in tiers.get("sentences", []):
                yield replace(piece_of(own, start, end), text=text)


def _tiers_by_speaker(path: Path) -> dict[str, Tiers]:
    from praatio import textgrid

    try:
        grid = textgrid.openTextgrid(
            str(path), includeEmptyIntervals=False, reportingMode="silence", duplicateNamesMode="rename"
        )
    except Exception:  # its parser fails in many ways
        raise InputError(f"{path} is not a TextGrid in UTF-8 or UTF-16") from None
    speakers: dict[str, Tiers] = {}
    for tier in grid.tiers:
        if isinstance(tier, textgrid.IntervalTier) and tier.entries:
            kind = _tier_kind(tier.name)
            speaker = tier.name if kind == "sentences" else tier.name.rpartition(" - ")[0]
            speakers.setdefault(speaker, {})[kind] = [Interval(*entry) for entry in tier.entries]
    return speakers


def _tier_kind(name: str) -> str:
    for kind, pattern in _TIER_NAMES.items():
        if re.search(pattern, name, re.IGNORECASE):
            return kind
    return "sentences"


def _spoken(intervals: Iterable[Interval]) -> list[Interval]:
    return [interval for interval in intervals if interval.label.lower() not in _PAUSES]


def _pieces(recording: Utterance, phones: list[Interval], words: list[Interval]) -> Findings:
    """Cut a recording into utterances, between its words or else between its phones."""
    language = guess_language("".join(word.label for word in words))
    separator = writing_for(language).separator
    middles = [(phone.start + phone.end) / 2 for phone in phones]

    def phones_within(start: float, end: float) -> list[Interval]:
        return phones[bisect_left(middles, start) : bisect_left(middles, end)]

    spans = [(interval.start, interval.end) for interval in words or phones]
    for items, start, end in split_at_gaps(spans, math.inf):
        pronunciations = []
        for word in words[items]:
            said = tuple(phone.label for phone in phones_within(word.start, word.end))
            if said and separator:
                pronunciations.append((word.label, said))
        piece = _with_phones(piece_of(recording, start, end), phones_within(start, end))
        text = separator.join(word.label for word in words[items])
        yield replace(piece, text=text, pronunciations=tuple(pronunciations))


def _with_phones(utterance: Utterance, intervals: Sequence[Interval]) -> Utterance:
    """Whatever the labels leave uncovered is a pause."""
    if not intervals:
        return utterance
    phones = []
    times = [0.0]
    for start, end, label in intervals:
        if start - utterance.start > times[-1] + _LEAST_PAUSE_SECONDS:
            phones.append(PAUSE)
            times.append(start - utterance.start)
        phones.append(label)
        times.append(max(end - utterance.start, times[-1]))
    return replace(utterance, phones=tuple(phones), times=tuple(times))


def in_own_phones(utterance: Utterance, language: str) -> Utterance:
    """Rewrite timed labels in the language's phones. Those that share a label share its time."""
    if not utterance.times:
        return utterance
    rewritten = writing_for(language).own_phones(utterance.phones)
    phones: list[str] = []
    starts = []
    for own, (start, end) in zip(rewritten, pairwise(utterance.times), strict=True):
        phones += own
        starts += [start + (end - start) * n / len(own) for n in range(len(own))]
    return replace(utterance, phones=tuple(phones), times=(*starts, utterance.times[-1]))
