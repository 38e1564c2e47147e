"""The ATR report's files: `.ascii` lists of conversation sides, and `.TRS` transcriptions of their turns."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from hmnet._util.textfile import read_text
from hmnet.errors import InputError
from hmnet.text.terms import PAUSE
from hmnet_training.corpus.utterance import Findings, Utterance, gender_of, parse_number

_LEAST_FIELDS = 13
_CONVERSATION_FIELD, _SPEAKER_FIELD, _SIDE_FIELD = 0, 7, -2
_LEVELS_ABOVE = 3  # at which a list's corpus may have its root

Turn = dict[str, Path]  # its files, by their suffixes in capitals


class _PauseUnit(NamedTuple):
    """The phones between two pauses."""

    start: float  # seconds
    end: float
    phones: list[str]


def read_trs(path: Path, recording: Utterance) -> Findings:
    """Yield the turn from its first pause unit to its last. Each line is `start phone,phone,... end` in ms."""
    phones: list[str] = []
    times = [0.0]
    for number, line in enumerate(read_text(path).splitlines(), 1):
        fields = line.split()
        if not fields or fields[0].startswith("#"):
            continue
        try:
            start, end, unit = _pause_unit(fields, earliest=times[-1])
        except InputError as error:
            yield f"{path}, line {number}: {error}"
            continue
        if unit and unit != [PAUSE]:
            phones += [PAUSE, *unit]
            times += [start + (end - start) * n / len(unit) for n in range(len(unit) + 1)]
    yield replace(recording, phones=tuple(phones), times=tuple(times) if phones else (), origin=str(path))


def _pause_unit(fields: list[str], earliest: float) -> _PauseUnit:
    if len(fields) != 3:
        raise InputError("expected a start, phones with commas between them, and an end")
    start, end = (parse_number(field, "times must be milliseconds") / 1000 for field in (fields[0], fields[2]))
    if not earliest <= start <= end:
        raise InputError("the times run backwards")
    phones = ["h" if phone == "f" else phone for phone in fields[1].split(",") if phone]
    return _PauseUnit(start, end, phones)


def scan_ascii(path: Path) -> Findings:
    """A side's turns are CONVERSATION.NUMBER.SIDE.16k and .TRS, anywhere below the list's folder or in its tree."""
    folders = path.absolute().parents[: _LEVELS_ABOVE + 1]
    root = next((folder for folder in folders if (folder / "SPH").is_dir()), folders[0])
    sides = _turns_by_side(root)
    for number, line in enumerate(read_text(path).splitlines(), 1):
        fields = line.split()
        if not fields or line.startswith("#"):
            continue
        origin = f"{path}, line {number}"
        if len(fields) < _LEAST_FIELDS:
            yield f"{origin}: expected {_LEAST_FIELDS} fields, from the conversation to the role"
            continue
        conversation = fields[_CONVERSATION_FIELD].upper()
        side = fields[_SIDE_FIELD].upper()
        if (conversation, side) not in sides:
            yield f"{origin}: {root} has no files named {conversation}.NUMBER.{side}.16k"
            continue
        for turn in sides[conversation, side].values():
            yield from _read_turn(turn, fields[_SPEAKER_FIELD], origin)


def _turns_by_side(root: Path) -> dict[tuple[str, str], dict[str, Turn]]:
    """Return the turns by their numbers, for each conversation and side."""
    sides = defaultdict[tuple[str, str], dict[str, Turn]](dict)
    for file in sorted(root.rglob("*.*.*.*")):
        conversation, number, side, suffix = file.name.upper().rsplit(".", 3)
        sides[conversation, side].setdefault(number, {})[suffix] = file
    return sides


def _read_turn(turn: Turn, speaker: str, origin: str) -> Findings:
    if "16K" in turn and "TRS" in turn:
        audio = turn["16K"]
        yield from read_trs(turn["TRS"], Utterance(audio.stem, audio, speaker=speaker, gender=gender_of(speaker)))
    else:
        yield f"{origin}: {min(turn.values()).stem} lacks its .16k or its .TRS file"
