"""Kaldi's data directories. Commands in `wav.scp` are never run."""

import re
from collections.abc import Generator
from pathlib import Path

from hmnet._util.textfile import read_text
from hmnet.errors import InputError
from hmnet_training.corpus.manifest import find_audio
from hmnet_training.corpus.utterance import Findings, Utterance, gender_of, parse_span

Table = dict[str, tuple[str, str]]  # from a key to the rest of its line, and where that is


def scan_kaldi(folder: Path, transcribed: bool) -> Findings:
    tables = []
    for name in ("wav.scp", "text", "segments", "utt2spk", "spk2gender"):
        required = name == "wav.scp" or (name == "text" and transcribed)
        tables.append((yield from _table(folder / name)) if required or (folder / name).exists() else {})
    recordings, texts, segments, speakers, genders = tables

    files = {}
    for key, (value, origin) in recordings.items():
        try:
            files[key] = _audio(value, folder)
        except InputError as error:
            yield f"{origin}: {error}"
    listed = segments or recordings
    yield from (f"{origin}: {key} has no audio" for key, (_, origin) in texts.items() if key not in listed)
    for key, (value, origin) in listed.items():
        try:
            recording, start, end = _segment(value, recordings) if segments else (key, 0, None)
            if transcribed and key not in texts:
                raise InputError(f"{key} has no line in `text`")
        except InputError as error:
            yield f"{origin}: {error}"
            continue
        if recording in files:
            (text, origin), speaker = texts.get(key, ("", origin)), speakers.get(key, [""])[0]
            gender = gender_of(genders.get(speaker, [""])[0])
            yield Utterance(key, files[recording], text, (), speaker, gender, start, end, origin)


def _table(path: Path) -> Generator[str, None, Table]:
    table: Table = {}
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if fields := line.split(maxsplit=1):
            if fields[0] in table:
                yield f"{path}, line {number}: {fields[0]} is listed twice"
            table[fields[0]] = "".join(fields[1:]).strip(), f"{path}, line {number}"
    return table


def _audio(value: str, folder: Path) -> Path:
    if value.endswith("|"):
        raise InputError("this is a command, and hmnet runs none; give the path of the audio file, in any usual format")
    if re.search(r"\.ark:\d+$", value):
        raise InputError("archives are not read; give the path of the audio file")
    return find_audio(value, [folder, Path(), *folder.absolute().parents[:3]])  # Kaldi runs above `data/`


def _segment(value: str, recordings: Table) -> tuple[str, float, float | None]:
    if len(fields := value.split()) != 3:
        raise InputError("expected an utterance, its recording, its start and its end")
    if fields[0] not in recordings:
        raise InputError(f"{fields[0]} is not in wav.scp")
    return fields[0], *parse_span(fields[1], "" if fields[2] in ("-1", "-1.0") else fields[2])
