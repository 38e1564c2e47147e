"""Manifests: tables with a header, as editors and spreadsheets save them. Common Voice's tables are read as ours."""

import csv
import io
import os
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from hmnet._util.textfile import read_text
from hmnet.errors import InputError
from hmnet_training.corpus.utterance import Findings, Utterance, gender_of, parse_channel, parse_span

_HEADER = re.compile(r'^(?:.*[\t,;])?[" ]*(?:audio|client_id)[" ]*(?:[\t,;].*)?$', re.IGNORECASE | re.MULTILINE)
_LONGEST_CELL = 10_000_000


class _Layout(NamedTuple):
    """A kind of table: where its audio is, and our names for its columns."""

    audio_folder: str
    columns: dict[str, str]


_OWN = _Layout("", {})
_SCRIPTED = _Layout("clips", {"path": "audio", "sentence": "text", "client_id": "speaker"})
_SPONTANEOUS = _Layout("audios", {"audio_file": "audio", "transcription": "text", "client_id": "speaker"})


def scan_manifest(path: Path, transcribed: bool, split: str = "") -> Findings:
    """With a `split`, a table that has a `split` column gives only those rows."""
    rows = _rows(path)
    _, header = next(rows)
    names = [name.lower() for name in header]
    layout = _layout_of(names)
    columns = [layout.columns.get(name, name) for name in names]
    if transcribed and "text" not in columns and "phones" not in columns:
        raise InputError(f"{path} has neither a `text` nor a `phones` column")
    if repeated := [name for name in columns if name and columns.count(name) > 1]:
        raise InputError(f"{path} has two `{repeated[0]}` columns")

    for line, cells in rows:
        repeats_header = [cell.lower() for cell in cells] == names
        if repeats_header or not any(cells):
            continue
        row = dict(zip(columns, cells, strict=False))
        if split and row.get("split", split) != split:
            continue
        if transcribed and layout is _SPONTANEOUS and not row.get("text"):  # nobody has transcribed it yet
            continue
        try:
            if any(cells[len(columns) :]):
                raise InputError("more cells than the header has")
            yield _utterance(row, path.parent / layout.audio_folder, f"{path.name}, line {line}")
        except InputError as error:
            yield f"{path}, line {line}: {error}"


def _layout_of(names: list[str]) -> _Layout:
    if "audio" in names:
        return _OWN
    return _SPONTANEOUS if "audio_file" in names else _SCRIPTED


def _rows(path: Path) -> Iterator[tuple[int, list[str]]]:
    """Yield the header and the rows below it, each with its line."""
    text = read_text(path).replace("\r\n", "\n").replace("\r", "\n")
    header = _HEADER.search(text)
    if not header:
        raise InputError(f"{path} has no header line with an `audio` column")
    delimiter = max("\t,;", key=header[0].count)
    # In tab-separated transcripts quotes are literal, and need not balance.
    quoted = delimiter != "\t" or '"' in header[0]
    csv.field_size_limit(_LONGEST_CELL)
    table = io.StringIO(text[header.start() :])
    reader = csv.reader(
        table, delimiter=delimiter, quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE, strict=True
    )
    lines_above = text.count("\n", 0, header.start())
    try:
        for row in reader:
            yield lines_above + reader.line_num, [cell.strip() for cell in row]
    except csv.Error as error:
        raise InputError(f"{path}, line {lines_above + reader.line_num}: {error}") from None


def _utterance(row: dict[str, str], folder: Path, origin: str) -> Utterance:
    audio = find_audio(row.get("audio", ""), [folder])
    start, end = parse_span(row.get("start", ""), row.get("end", ""))
    channel = parse_channel(row.get("channel", ""))
    default_id = audio.stem
    if channel is not None:
        default_id += f"-channel{channel}"
    if start:
        default_id += f"-{start:g}"
    return Utterance(
        id=row.get("id") or default_id,
        audio=audio,
        text=unicodedata.normalize("NFC", row.get("text", "")),
        phones=tuple(row.get("phones", "").split()),
        speaker=row.get("speaker", ""),
        gender=gender_of(row.get("gender", "")),
        start=start,
        end=end,
        channel=channel,
        origin=origin,
    )


def find_audio(name: str, folders: list[Path]) -> Path:
    """Return the file in the first folder that has it."""
    for folder in folders:
        path = folder / name.replace("\\", "/")
        if os.path.isfile(path):  # Path.is_file fails on too long a name
            return path
    raise InputError(f"there is no audio file {name[:200]!r}")
