"""Kaldi's data directories. Commands in `wav.scp` are never run."""

import re
from collections.abc import Generator
from pathlib import Path
from typing import NamedTuple

from hmnet._util.textfile import read_text
from hmnet.errors import InputError
from hmnet_training.corpus.manifest import find_audio
from hmnet_training.corpus.utterance import Findings, Utterance, gender_of, parse_channel, parse_span


class _Line(NamedTuple):
    """A line of a table, after its key."""

    value: str
    origin: str


class _Segment(NamedTuple):
    """Where an utterance lies."""

    recording: str
    start: float = 0
    end: float | None = None
    channel: int | None = None


Table = dict[str, _Line]
_MISSING = _Line("", "")


def scan_kaldi(folder: Path, transcribed: bool) -> Findings:
    recordings = yield from _table(folder / "wav.scp", required=True)
    texts = yield from _table(folder / "text", required=transcribed)
    segments = yield from _table(folder / "segments")
    speakers = yield from _table(folder / "utt2spk")
    genders = yield from _table(folder / "spk2gender")

    files = {}
    for key, line in recordings.items():
        try:
            files[key] = _audio(line.value, folder)
        except InputError as error:
            yield f"{line.origin}: {error}"

    utterances = segments or recordings
    for key, line in texts.items():
        if key not in utterances:
            yield f"{line.origin}: {key} has no audio"
    for key, line in utterances.items():
        try:
            segment = _segment(line.value, recordings) if segments else _Segment(key)
            if transcribed and key not in texts:
                raise InputError(f"{key} has no line in `text`")
        except InputError as error:
            yield f"{line.origin}: {error}"
            continue
        if segment.recording in files:
            text = texts.get(key, _Line("", line.origin))
            speaker = speakers.get(key, _MISSING).value
            yield Utterance(
                id=key,
                audio=files[segment.recording],
                text=text.value,
                speaker=speaker,
                gender=gender_of(genders.get(speaker, _MISSING).value),
                start=segment.start,
                end=segment.end,
                channel=segment.channel,
                origin=text.origin,
            )


def _table(path: Path, *, required: bool = False) -> Generator[str, None, Table]:
    """Yield the file's problems, and return its lines by their first fields."""
    table: Table = {}
    if not required and not path.exists():
        return table
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if not line.strip():
            continue
        key, *rest = line.split(maxsplit=1)
        origin = f"{path}, line {number}"
        if key in table:
            yield f"{origin}: {key} is listed twice"
        table[key] = _Line("".join(rest).strip(), origin)
    return table


def _audio(value: str, folder: Path) -> Path:
    if value.endswith("|"):
        raise InputError("this is a command, and hmnet runs none; give the path of the audio file, in any usual format")
    if re.search(r"\.ark:\d+$", value):
        raise InputError("archives are not read; give the path of the audio file")
    return find_audio(value, [folder, Path(), *folder.absolute().parents[:3]])  # Kaldi runs above `data/`


def _segment(value: str, recordings: Table) -> _Segment:
    """Read `recording start end [channel]`, as Kaldi's extract-segments does."""
    fields = value.split()
    if len(fields) not in (3, 4):
        raise InputError("expected an utterance, its recording, its start, its end, and perhaps a channel")
    recording, start, end, *channel = fields
    if recording not in recordings:
        raise InputError(f"{recording} is not in wav.scp")
    return _Segment(recording, *parse_span(start, end), parse_channel("".join(channel)))
