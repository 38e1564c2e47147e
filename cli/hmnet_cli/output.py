"""Running a job over many recordings, and putting the results where they were asked for."""

import json
import re
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import typer

from hmnet._util.cores import usable_cores
from hmnet.errors import HmnetError, InputError
from hmnet.formats import WRITERS, Format, RecordingInfo, to_json
from hmnet.results import Result
from hmnet.text import Writing

_ONE_PER_FILE = ("srt", "vtt", "textgrid")


class Item(NamedTuple):
    audio: str
    name: str  # of its output file, without a suffix
    run: Callable[[], Result]


@dataclass(frozen=True)
class Output:
    format: Format
    folder: Path | None
    force: bool

    def check(self, names: Sequence[str]) -> None:
        """Refuse before any work is done."""
        if self.folder is None:
            if len(names) > 1 and self.format in _ONE_PER_FILE:
                raise InputError(f"several recordings in {self.format} need --output-dir")
            return
        for name, count in Counter(name.casefold() for name in names).items():
            if count > 1:
                raise InputError(
                    f"{count} recordings would be written to {self._path(name)}; rename them, or run them apart"
                )
        for path in map(self._path, names):
            if path.exists() and not self.force:
                raise InputError(f"{path} exists; pass --force to overwrite it")

    def write_all(self, items: Sequence[Item], writing: Writing, jobs: int | None) -> None:
        """A bad recording gets an error line and does not stop the others, but the exit status shows it."""
        failed = False
        pool = ThreadPoolExecutor(jobs or usable_cores() if len(items) > 1 else 1)
        try:
            for item, outcome in zip(items, pool.map(_attempt, items), strict=True):
                if isinstance(outcome, HmnetError):
                    failed = True
                    self._report(item, outcome, keep_line=len(items) > 1)
                else:
                    self._write(item, outcome, writing)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        if failed:
            raise typer.Exit(1)

    def _write(self, item: Item, result: Result, writing: Writing) -> None:
        if result.mismatch:
            print(f"hmnet: {item.audio}: the text does not fit the audio", file=sys.stderr)
        if self.format == "json":
            text = f'{{"audio":{json.dumps(item.audio, ensure_ascii=False)},{to_json(result)[1:]}\n'
        else:
            text = WRITERS[self.format].write(result, RecordingInfo(item.name, writing))
        if self.folder is None:
            print(text, end="", flush=True)
        else:
            write_file(self._path(item.name), text.encode(errors="backslashreplace"))

    def _report(self, item: Item, error: HmnetError, *, keep_line: bool) -> None:
        print(f"hmnet: {error}" if item.audio in str(error) else f"hmnet: {item.audio}: {error}", file=sys.stderr)
        if keep_line and self.folder is None and self.format in ("text", "json"):
            line = json.dumps({"audio": item.audio, "error": {"message": str(error)}}, ensure_ascii=False)
            print(line if self.format == "json" else "", flush=True)

    def _path(self, name: str) -> Path:
        assert self.folder is not None
        return self.folder / (re.sub(r"[/\\\0]", "_", name) + WRITERS[self.format].suffix)


def write_file(path: Path, data: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def _attempt(item: Item) -> Result | HmnetError:
    try:
        return item.run()
    except HmnetError as error:
        return error
