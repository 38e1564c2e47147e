"""Manifests: tables with a header, as editors and spreadsheets save them. Common Voice's tables are read as ours."""

import csv
import io
import os
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from hmnet._util.textfile import read_text
from hmnet.errors import InputError
from hmnet_training.corpus.utterance import Findings, Utterance, gender_of, parse_span

_HEADER = re.compile(r'^(?:.*[\t,;])?[" ]*(?:audio|client_id)[" ]*(?:[\t,;].*)?$', re.IGNORECASE | re.MULTILINE)
_COMMON_VOICE = {"path": "audio", "sentence": "text", "client_id": "speaker"}
_LONGEST_CELL = 10_000_000


def scan_manifest(path: Path, transcribed: bool) -> Findings:
    text = read_text(path).replace("\r\n", "\n").replace("\r", "\n")
    if not (header := _HEADER.search(text)):
        raise InputError(f"{path} has no header line with an `audio` column")
    rows = _rows(text, header, path)
    names, folder = [name.lower() for name in next(rows)[1]], path.parent
    columns = names
    if "audio" not in names:
        columns, folder = [_COMMON_VOICE.get(name, name) for name in names], folder / "clips"
    if transcribed and not {"text", "phones"} & set(columns):
        raise InputError(f"{path} has neither a `text` nor a `phones` column")
    if repeated := [name for name in columns if name and columns.count(name) > 1]:
        raise InputError(f"{path} has two `{repeated[0]}` columns")
    for line, cells in rows:
        try:
            if any(cells[len(columns) :]):
                raise InputError("more cells than the header has")
            if any(cells) and [cell.lower() for cell in cells] != names:
                yield _utterance(dict(zip(columns, cells, strict=False)), folder, f"{path.name}, line {line}")
        except InputError as error:
            yield f"{path}, line {line}: {error}"


def _rows(text: str, header: re.Match[str], path: Path) -> Iterator[tuple[int, list[str]]]:
    """Yield the header and the rows below it, each with its line."""
    delimiter = max("\t,;", key=header[0].count)
    # In tab-separated transcripts quotes are literal, and need not balance.
    quoted, table = delimiter != "\t" or '"' in header[0], io.StringIO(text[header.start() :])
    csv.field_size_limit(_LONGEST_CELL)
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
    return Utterance(
        row.get("id") or audio.stem + (f"-{start:g}" if start else ""),
        audio,
        unicodedata.normalize("NFC", row.get("text", "")),
        tuple(row.get("phones", "").split()),
        row.get("speaker", ""),
        gender_of(row.get("gender", "")),
        start,
        end,
        origin,
    )


def find_audio(name: str, folders: list[Path]) -> Path:
    """Return the file in the first folder that has it."""
    paths = (folder / name.replace("\\", "/") for folder in folders)
    if found := next((path for path in paths if os.path.isfile(path)), None):  # Path.is_file fails on too long a name
        return found
    raise InputError(f"there is no audio file {name[:200]!r}")
