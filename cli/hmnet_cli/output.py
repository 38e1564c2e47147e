"""Putting results where they were asked for: on standard output, or in a folder."""

import json
import os
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from hmnet._util.files import write_whole
from hmnet.errors import HmnetError, InputError
from hmnet.formats import WRITERS, Format, RecordingInfo, to_json
from hmnet.results import Result
from hmnet_cli.finding import Found, as_file_systems_compare


@dataclass(frozen=True)
class Job:
    """One recording's work."""

    recording: Found
    info: RecordingInfo
    run: Callable[[], Result]


@dataclass(frozen=True)
class Output:
    """The formats to write, and their folder; without one, standard output."""

    formats: Sequence[Format]
    folder: Path | None
    force: bool

    def check(self, recordings: Sequence[Found]) -> None:
        """Refuse before any work is done."""
        if self.folder is None:
            if len(self.formats) > 1:
                raise InputError("several formats need --output-dir")
            if len(recordings) > 1 and not WRITERS[self.formats[0]].joinable:
                raise InputError(f"several recordings in {self.formats[0]} need --output-dir")
            return
        counts = Counter(as_file_systems_compare(recording.name) for recording in recordings)
        for recording in recordings:
            paths = [self._path(recording, form) for form in self.formats]
            if (count := counts[as_file_systems_compare(recording.name)]) > 1:
                raise InputError(f"{count} recordings would be written to {paths[0]}; rename them, or run them apart")
            for path in paths:
                if not recording.in_folder and not self.force and os.path.exists(path):
                    raise InputError(f"{path} exists; pass --force to overwrite it")

    def missing(self, recording: Found) -> list[Format]:
        """Return the formats that are still to be written. A file that exists is whole."""
        if self.folder is None or self.force:
            return list(self.formats)
        return [form for form in self.formats if not os.path.exists(self._path(recording, form))]

    def check_kept(self, recording: Found) -> None:
        """An output that is older than its recording is neither trusted nor overwritten."""
        if self.folder is None or self.force or not os.path.exists(recording.audio):
            return
        for path in (self._path(recording, form) for form in self.formats):
            if os.path.exists(path) and path.stat().st_mtime < os.path.getmtime(recording.audio):
                raise InputError(f"{path} is older than its recording; delete it, or pass --force")

    def write(self, job: Job, result: Result) -> None:
        for form in self.missing(job.recording):
            text = _formatted(job, result, form)
            if self.folder is None:
                print(text, end="", flush=True)
            else:
                write_file(self._path(job.recording, form), text.encode(errors="backslashreplace"))

    def keep_line(self, recording: Found, error: HmnetError) -> None:
        """Where standard output has a line for each recording, one that failed has one too."""
        if self.folder is None and self.formats[0] == "text":
            print(flush=True)
        elif self.folder is None and self.formats[0] == "json":
            line = {"audio": recording.audio, "error": {"message": str(error)}}
            print(json.dumps(line, ensure_ascii=False), flush=True)

    def _path(self, recording: Found, form: Format) -> Path:
        assert self.folder is not None
        return self.folder / (recording.name + WRITERS[form].suffix)


def write_file(path: Path, data: bytes, *, private: bool = False) -> None:
    """Write a whole file or none, making its folder if need be."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    write_whole(path, data, private=private)


def _formatted(job: Job, result: Result, form: Format) -> str:
    if form != "json":
        return WRITERS[form].write(result, job.info)
    audio = json.dumps(job.recording.audio, ensure_ascii=False)
    return f'{{"audio":{audio},{to_json(result).removeprefix("{")}\n'
