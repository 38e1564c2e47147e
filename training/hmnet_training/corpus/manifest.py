"""Manifests: tables with a header, as editors and spreadsheets save them."""

import csv
import io
import math
import re
import sys
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from hmnet.arrays import Floats
from hmnet.audio.files import open_audio
from hmnet.errors import InputError
from hmnet.textfile import read_text

Gender = Literal["male", "female", ""]
_GENDERS: dict[str, Gender] = {"m": "male", "男": "male", "f": "female", "女": "female"}
_HEADER = re.compile(r'^(?:.*[\t,;])?[" ]*audio[" ]*(?:[\t,;].*)?\r?$', re.IGNORECASE | re.MULTILINE)
_MAX_PROBLEMS = 50


@dataclass(frozen=True)
class Utterance:
    id: str
    audio: Path
    text: str = ""
    phones: tuple[str, ...] = ()
    speaker: str = ""
    gender: Gender = ""
    start: float = 0
    end: float | None = None
    origin: str = ""  # the manifest and line, for messages

    def samples(self, channel: int | None = None) -> tuple[Floats, int]:
        with open_audio(self.audio, channel=channel) as recording:
            rate, pieces, place = recording.sample_rate, [np.empty(0, np.float32)], 0
            start, stop = round(self.start * rate), sys.maxsize if self.end is None else round(self.end * rate)
            for block in recording.blocks:
                if place + len(block) > start:
                    pieces.append(block[max(start - place, 0) : stop - place])
                if (place := place + len(block)) >= stop:
                    break
        return np.concatenate(pieces), rate


def read_manifest(path: Path, *, transcribed: bool = True) -> list[Utterance]:
    """Read every row, or raise one error that lists every problem with its line."""
    utterances, problems = [], []
    for line, row in _rows(path, transcribed):
        try:
            utterances.append(_utterance(row, path, line))
        except InputError as error:
            problems.append(f"{path}, line {line}: {error}")
    report(problems)
    if not utterances:
        raise InputError(f"{path} lists no recordings")
    return utterances


def report(problems: list[str]) -> None:
    if problems:
        rest = [f"... and {len(problems) - _MAX_PROBLEMS} more"] * (len(problems) > _MAX_PROBLEMS)
        raise InputError("\n".join(problems[:_MAX_PROBLEMS] + rest))


def _rows(path: Path, transcribed: bool) -> Iterator[tuple[int, dict[str, str]]]:
    text = read_text(path).replace("\r\n", "\n").replace("\r", "\n")
    if not (header := _HEADER.search(text)):
        raise InputError(f"{path} has no header line with an `audio` column")
    delimiter = max("\t,;", key=header[0].count)
    # In tab-separated transcripts quotes are literal, and need not balance.
    quoted = delimiter != "\t" or '"' in header[0]
    table = io.StringIO(text[header.start() :])
    reader = csv.reader(
        table, delimiter=delimiter, quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE, strict=True
    )
    lines_above = text.count("\n", 0, header.start())
    try:
        names = [name.strip().lower() for name in next(reader)]
        if transcribed and not {"text", "phones"} & set(names):
            raise InputError(f"{path} has neither a `text` nor a `phones` column")
        if repeated := [name for name in names if name and names.count(name) > 1]:
            raise InputError(f"{path} has two `{repeated[0]}` columns")
        for cells in ([cell.strip() for cell in row] for row in reader):
            if any(cells[len(names) :]):
                raise InputError(f"{path}, line {lines_above + reader.line_num}: more cells than the header has")
            if any(cells) and [cell.lower() for cell in cells] != names:
                yield lines_above + reader.line_num, dict(zip(names, cells, strict=False))
    except csv.Error as error:
        raise InputError(f"{path}, line {lines_above + reader.line_num}: {error}") from None


def _utterance(row: dict[str, str], path: Path, line: int) -> Utterance:
    audio = path.parent / row.get("audio", "").replace("\\", "/")
    if not audio.is_file():
        raise InputError(f"there is no audio file {row.get('audio', '')!r}")
    start, end = _seconds(row, "start") or 0, _seconds(row, "end")
    if end is not None and end <= start:
        raise InputError("`end` must come after `start`")
    return Utterance(
        row.get("id") or audio.stem + (f"-{start:g}" if start else ""),
        audio,
        unicodedata.normalize("NFC", row.get("text", "")),
        tuple(row.get("phones", "").split()),
        row.get("speaker", ""),
        _GENDERS.get(row.get("gender", "")[:1].lower(), ""),
        start,
        end,
        f"{path.name}, line {line}",
    )


def _seconds(row: dict[str, str], column: str) -> float | None:
    if not row.get(column):
        return None
    try:
        if 0 <= (seconds := float(row[column])) < math.inf:
            return seconds
    except ValueError:
        pass
    raise InputError(f"`{column}` must be seconds, such as 1.5, not {row[column]!r}")
