"""The forms in which recordings and transcripts come."""

from pathlib import Path

from hmnet.textfile import read_text
from hmnet_training.corpus.manifest import Utterance, read_manifest, report

_AUDIO = {".wav", ".flac", ".mp3", ".ogg", ".opus", ".sph", ".webm", ".m4a", ".16k"}
_TRANSCRIPTS = (".txt", ".lab")


def read_source(path: Path, *, transcribed: bool = True) -> list[Utterance]:
    """Read a manifest, or a folder in which each recording has its transcript beside it."""
    if not path.is_dir():
        return read_manifest(path, transcribed=transcribed)
    files = {(file.with_suffix(""), file.suffix.lower()): file for file in sorted(path.rglob("[!.]*"))}
    utterances, problems = [], []
    for (stem, suffix), audio in files.items():
        if suffix in _AUDIO:
            transcript = next((files[stem, kind] for kind in _TRANSCRIPTS if (stem, kind) in files), None)
            if transcript is None and transcribed:
                problems.append(f"{audio} has no {' or '.join(_TRANSCRIPTS)} file beside it")
            place, text = stem.relative_to(path), read_text(transcript).strip() if transcript else ""
            utterances.append(
                Utterance("_".join(place.parts), audio, text, speaker=place.parent.name, origin=str(audio))
            )
    report(problems if utterances else [f"{path} holds no recordings"])
    return utterances
