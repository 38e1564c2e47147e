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
# The folder of audio, and the table beside it: two of scripted speech, then that of spontaneous speech.
_COMMON_VOICE_TABLES = (("clips", "train.tsv"), ("clips", "validated.tsv"), ("audios", "ss-corpus-*.tsv"))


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
    if not found:
        return [], [f"{path} lists no recordings"]
    utterances = [item for item in found if isinstance(item, Utterance)]
    problems = [item for item in found if isinstance(item, str)]
    return utterances, problems


def _scan(path: Path, transcribed: bool, whole: bool) -> Findings:
    if not path.is_dir():
        return scan_ascii(path) if path.suffix.lower() == ".ascii" else scan_manifest(path, transcribed)
    if (path / "wav.scp").exists():
        return scan_kaldi(path, transcribed)
    if table := _common_voice_table(path):
        return scan_manifest(table, transcribed, split="train")
    return _scan_folder(path, transcribed, whole)


def _common_voice_table(folder: Path) -> Path | None:
    for audio_folder, pattern in _COMMON_VOICE_TABLES:
        if (folder / audio_folder).is_dir() and (table := min(folder.glob(pattern), default=None)):
            return table
    return None


def _scan_folder(folder: Path, transcribed: bool, whole: bool) -> Findings:
    """Each recording has its transcript beside it. Subfolders are speakers."""
    by_stem: dict[Path, dict[str, Path]] = {}
    for file in sorted(folder.rglob("[!.]*")):
        by_stem.setdefault(file.with_suffix(""), {})[file.suffix.lower()] = file
    for stem, files in by_stem.items():
        recordings = [file for suffix, file in files.items() if suffix in _AUDIO and os.path.isfile(file)]
        if not recordings:
            continue
        audio = recordings[0]
        place = stem.relative_to(folder)
        recording = Utterance("_".join(place.parts), audio, speaker=place.parent.name, origin=str(audio))
        try:
            yield from _with_transcript(recording, files, transcribed, whole)
        except InputError as error:
            yield str(error)


def _with_transcript(recording: Utterance, files: dict[str, Path], transcribed: bool, whole: bool) -> Findings:
    """`files` are those of the recording's name, by their suffixes."""
    if text_file := files.get(".txt"):
        text = unicodedata.normalize("NFC", read_text(text_file).strip())
        recording = replace(recording, text=text, origin=str(text_file))
    labels = next((suffix for suffix in _LABELS if suffix in files), None)
    if whole and text_file:
        yield recording
    elif whole and ".lab" in files:
        yield from read_lab(files[".lab"], recording)
    elif labels:
        yield from _LABELS[labels](files[labels], recording)
    elif text_file or not transcribed:
        yield recording
    else:
        yield f"{recording.audio} has no .txt, .lab, .TextGrid or .TRS file beside it"
