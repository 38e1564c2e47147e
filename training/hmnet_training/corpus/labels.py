"""Transcripts with times: HTK's label files, and Praat's TextGrids."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from hmnet._util.textfile import read_text
from hmnet.errors import InputError
from hmnet.text import guess_language, writing_for
from hmnet.text.terms import PAUSE, Phones
from hmnet_training.corpus.utterance import Findings, Utterance

_TIMED = re.compile(r"\s*(\d{1,13}(?:\.\d*)?)\s+(\d{1,13}(?:\.\d*)?)\s+(\S+)(\s+\S+)*\s*")
_PAUSES = {"", "sil", "silb", "sile", "sp", "pau", "h#", "<sil>", "<eps>", PAUSE}
_HTK_UNIT, _LEAST_HTK_END = 1e-7, 100_000  # whole numbers that end later than this are not seconds
_TIERS = {"phones": "phon|音素", "words": "word|単語", "other": "mora|syll|モーラ"}
_PIECE_SECONDS, _MARGIN = 15, 0.25


class Interval(NamedTuple):
    start: float
    end: float
    label: str


def read_lab(path: Path, recording: Utterance) -> Findings:
    """The file has text, or lines of `start end phone` in seconds or in HTK's units."""
    text = read_text(path)
    lines = [(number, _TIMED.fullmatch(line)) for number, line in enumerate(text.splitlines(), 1) if line.strip()]
    timed = [found for _, found in lines if found]
    if len(timed) < max(2, len(lines) / 2):
        yield replace(recording, text=recording.text or text.strip(), origin=str(path))
        return
    unit = _HTK_UNIT if float(timed[-1][2]) > _LEAST_HTK_END else 1
    phones: list[Interval] = []
    for number, found in lines:
        if not found or not max((phone.start for phone in phones[-1:]), default=0) <= float(found[1]) * unit:
            yield f"{path}, line {number}: expected a start, an end and a phone, later than the line before"
        else:
            centre = re.sub(r"^\S+?-(\S+?)\+.*", r"\1", found[3])  # of a triphone or a full-context label
            phones.append(Interval(float(found[1]) * unit, float(found[2]) * unit, centre))
    recording = replace(recording, origin=str(path))
    yield from [_with_phones(recording, phones)] if recording.text else _pieces(recording, phones, [])


def read_textgrid(path: Path, recording: Utterance) -> Findings:
    """Tiers go by their names. Without words or phones, each interval is an utterance, and each tier a speaker."""
    from praatio import textgrid

    try:
        grid = textgrid.openTextgrid(str(path), False, "silence", "rename")
    except Exception:  # its parser fails in many ways
        raise InputError(f"{path} is not a TextGrid in UTF-8 or UTF-16") from None
    speakers: dict[str, dict[str, list[Interval]]] = {}
    tiers = [tier for tier in grid.tiers if isinstance(tier, textgrid.IntervalTier) and tier.entries]
    for tier in tiers:
        kind = next((kind for kind, names in _TIERS.items() if re.search(names, tier.name, re.IGNORECASE)), "sentences")
        speaker = tier.name if kind == "sentences" else tier.name.rpartition(" - ")[0]
        speakers.setdefault(speaker, {})[kind] = [Interval(*entry) for entry in tier.entries]
    detailed = {speaker: own for speaker, own in speakers.items() if own.keys() & {"words", "phones"}}
    recording = replace(recording, origin=str(path))
    for speaker, own in (detailed or speakers).items():
        spoken = replace(recording, speaker=speaker) if len(detailed or speakers) > 1 else recording
        if detailed:
            yield from _pieces(spoken, own.get("phones", []), own.get("words", []))
        for start, end, text in own.get("sentences", []) if not detailed else ():
            yield replace(piece_of(spoken, start, end), text=text)
    if not tiers:
        yield f"{path} has no labelled intervals"


def piece_of(recording: Utterance, start: float, end: float) -> Utterance:
    """Return a stretch of an utterance, given in seconds from its start, without a transcript."""
    start, end = round(recording.start + start, 3), round(recording.start + end, 3)
    name, origin = f"{recording.id}-{start:g}" if start else recording.id, f"{recording.origin}, at {start:g} s"
    return replace(recording, id=name, start=start, end=end, origin=origin, text="", phones=(), times=())


def cuts(spans: Sequence[tuple[float, float]], duration: float) -> list[tuple[slice, float, float]]:
    """Divide timed items at their widest gaps into short pieces; return each one's items, start and end."""
    pieces, pending = [], [(0, len(spans))] if spans else []
    while pending:
        first, stop = pending.pop()
        if stop - first > 1 and spans[stop - 1][1] - spans[first][0] > _PIECE_SECONDS:
            cut = max(
                range(first + 1, stop), key=lambda n: spans[n][0] - spans[n - 1][1] + 1e-6 * min(n - first, stop - n)
            )
            pending += [(cut, stop), (first, cut)]
        else:
            start, end = spans[first][0], spans[stop - 1][1]
            earliest = (spans[first - 1][1] + start) / 2 if first else 0
            latest = (end + spans[stop][0]) / 2 if stop < len(spans) else duration
            pieces.append((slice(first, stop), max(start - _MARGIN, earliest), min(end + _MARGIN, latest)))
    return pieces


def _pieces(recording: Utterance, phones: list[Interval], words: list[Interval]) -> Findings:
    words, sounds = ([item for item in tier if item.label.lower() not in _PAUSES] for tier in (words, phones))
    separator = writing_for(guess_language("".join(word.label for word in words))).separator
    middles = [(phone.start + phone.end) / 2 for phone in sounds]

    def within(start: float, end: float) -> list[Interval]:
        return sounds[bisect_left(middles, start) : bisect_left(middles, end)]

    for part, start, end in cuts([item[:2] for item in words or sounds], float("inf")):
        piece = _with_phones(piece_of(recording, start, end), within(start, end))
        heard = ((word.label, tuple(phone.label for phone in within(*word[:2]))) for word in words[part])
        pronunciations: tuple[tuple[str, Phones], ...] = tuple(pair for pair in heard if pair[1] and separator)
        yield replace(piece, text=separator.join(word.label for word in words[part]), pronunciations=pronunciations)


def _with_phones(utterance: Utterance, intervals: Sequence[Interval]) -> Utterance:
    """Whatever the labels leave uncovered is a pause."""
    phones, times = list[str](), [0.0]
    for start, end, label in (item for item in intervals if item.label.lower() not in _PAUSES):
        if start - utterance.start > times[-1] + 0.02:
            phones.append(PAUSE)
            times.append(start - utterance.start)
        phones.append(label)
        times.append(max(end - utterance.start, times[-1]))
    return replace(utterance, phones=tuple(phones), times=tuple(times)) if phones else utterance


def in_own_phones(utterance: Utterance, language: str) -> Utterance:
    """Rewrite timed labels in the language's phones. Those that share a label share its time."""
    if not utterance.times:
        return utterance
    sounds = writing_for(language).own_phones(utterance.phones)
    spans = zip(sounds, pairwise(utterance.times), strict=True)
    times = [start + (end - start) * n / len(sound) for sound, (start, end) in spans for n in range(len(sound))]
    return replace(utterance, phones=tuple(p for sound in sounds for p in sound), times=(*times, utterance.times[-1]))
