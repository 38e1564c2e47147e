"""Telling apart the forms in which recordings and transcripts come."""

import os
import unicodedata
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from hmnet._util.textfile import read_text
from hmnet.errors import InputError
from hmnet_training.corpus.atr import read_trs, scan_ascii
from hmnet_training.corpus.kaldi import scan_kaldi
from hmnet_training.corpus.labels import read_lab, read_textgrid
from hmnet_training.corpus.manifest import scan_manifest
from hmnet_training.corpus.utterance import Findings, Utterance, report

_AUDIO = {".wav", ".flac", ".mp3", ".ogg", ".opus", ".sph", ".webm", ".m4a", ".aiff", ".aif", ".wma", ".16k"}
_LABELS: dict[str, Callable[[Path, Utterance], Findings]] = {
    ".textgrid": read_textgrid,
    ".trs": read_trs,
    ".lab": read_lab,
}
_COMMON_VOICE_TABLES = ("train.tsv", "validated.tsv")


def read_source(path: Path, *, transcribed: bool = True, whole: bool = False) -> list[Utterance]:
    """Read every utterance, or raise one error that lists every problem. `whole` prefers plain text to labels."""
    utterances, problems = scan_source(path, transcribed=transcribed, whole=whole)
    report(problems)
    return utterances


def scan_source(path: Path, *, transcribed: bool = True, whole: bool = False) -> tuple[list[Utterance], list[str]]:
    """Return the utterances that can be read, and a message for each problem."""
    found: list[Utterance | str] = []
    try:
        found.extend(_scan(path, transcribed, whole))
    except InputError as error:
        found.append(str(error))
    problems = [item for item in found if isinstance(item, str)] if found else [f"{path} lists no recordings"]
    return [item for item in found if isinstance(item, Utterance)], problems


def _scan(path: Path, transcribed: bool, whole: bool) -> Findings:
    if not path.is_dir():
        return scan_ascii(path) if path.suffix.lower() == ".ascii" else scan_manifest(path, transcribed)
    if (path / "wav.scp").exists():
        return scan_kaldi(path, transcribed)
    if (path / "clips").is_dir() and (
        tables := [path / name for name in _COMMON_VOICE_TABLES if (path / name).exists()]
    ):
        return scan_manifest(tables[0], transcribed)
    return _scan_folder(path, transcribed, whole)


def _scan_folder(folder: Path, transcribed: bool, whole: bool) -> Findings:
    """Each recording has its transcript beside it. Subfolders are speakers."""
    files: dict[Path, dict[str, Path]] = {}
    for file in sorted(folder.rglob("[!.]*")):
        files.setdefault(file.with_suffix(""), {})[file.suffix.lower()] = file
    for stem, kinds in files.items():
        for audio in [file for suffix, file in kinds.items() if suffix in _AUDIO and os.path.isfile(file)][:1]:
            place = stem.relative_to(folder)
            recording = Utterance("_".join(place.parts), audio, speaker=place.parent.name, origin=str(audio))
            try:
                if ".txt" in kinds:
                    text = unicodedata.normalize("NFC", read_text(kinds[".txt"]).strip())
                    recording = replace(recording, text=text, origin=str(kinds[".txt"]))
                readers = [suffix for suffix in _LABELS if suffix in kinds]
                if whole and kinds.keys() & {".txt", ".lab"}:
                    readers = [] if ".txt" in kinds else [".lab"]
                if readers:
                    yield from _LABELS[readers[0]](kinds[readers[0]], recording)
                elif ".txt" in kinds or not transcribed:
                    yield recording
                else:
                    yield f"{audio} has no .txt, .lab, .TextGrid or .TRS file beside it"
            except InputError as error:
                yield str(error)
