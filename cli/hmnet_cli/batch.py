"""Running a job for each of many recordings. One that fails does not stop the others, but the exit status shows it."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import NamedTuple

import typer

from hmnet.errors import HmnetError
from hmnet.formats import WRITERS
from hmnet.results import Result
from hmnet_cli.output import Job, Output
from hmnet_cli.progress import Progress, describe_other_languages, describe_skipped


class _Outcome(NamedTuple):
    """How a job ended."""

    job: Job
    result: Result | HmnetError


class Batch:
    """The jobs of one command, less those whose outputs an earlier run has written."""

    def __init__(self, jobs: Sequence[Job], output: Output) -> None:
        self._output = output
        self._total = len(jobs)
        self._failures: list[str] = []
        self._waiting = []
        for job in jobs:
            try:
                output.check_kept(job.recording)
            except HmnetError as error:
                self._failures.append(_about(job, str(error)))
                continue
            if output.missing(job.recording):
                self._waiting.append(job)
        self._kept = len(jobs) - len(self._waiting) - len(self._failures)

        many = len(jobs) > 1 or any(job.recording.in_folder for job in jobs)
        self._summarised = many and output.folder is not None
        self._progress = Progress([job.recording.audio for job in self._waiting], shown=self._summarised)

    def run(self, threads: int) -> None:
        if self._waiting:
            self._progress.start()
        pool = ThreadPoolExecutor(threads)
        try:
            for job, result in self._outcomes(pool):
                if isinstance(result, Result):
                    self._write(job, result)
                else:
                    self._fail(job, str(result))
                    if self._total > 1:
                        self._output.keep_line(job.recording, result)
                self._progress.advance(job.recording.audio)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        if self._summarised:
            self._summarise()
        if self._failures:
            raise typer.Exit(1)

    def _outcomes(self, pool: ThreadPoolExecutor) -> Iterator[_Outcome]:
        """Standard output is in order. Files are written as soon as they can be, so that a kill loses the least."""
        if self._output.folder is None:
            return pool.map(_attempt, self._waiting)
        return (future.result() for future in as_completed(pool.submit(_attempt, job) for job in self._waiting))

    def _write(self, job: Job, result: Result) -> None:
        try:
            self._output.write(job, result)
        except HmnetError as error:
            self._fail(job, str(error))
            return
        if result.skipped:
            self._progress.say(f"hmnet: {job.recording.audio}: {describe_skipped(result.skipped)}")
        if notice := describe_other_languages(result.segments):
            self._progress.say(f"hmnet: {job.recording.audio}: {notice}")
        if result.mismatch:
            message = "the text does not fit the audio"
            if all(WRITERS[form].carries_mismatch for form in self._output.formats):
                self._progress.say(f"hmnet: {_about(job, message)}")
            else:
                self._fail(job, message)

    def _fail(self, job: Job, message: str) -> None:
        self._failures.append(_about(job, message))
        self._progress.say(f"hmnet: {self._failures[-1]}")

    def _summarise(self) -> None:
        counts = [f"{self._total - self._kept - len(self._failures)} written to {self._output.folder}"]
        if self._kept:
            counts.append(f"{self._kept} already there (--force does them again)")
        if self._failures:
            counts.append(f"{len(self._failures)} failed:")
        self._progress.say("\n  ".join([", ".join(counts), *sorted(self._failures)]))


def _attempt(job: Job) -> _Outcome:
    try:
        return _Outcome(job, job.run())
    except HmnetError as error:
        return _Outcome(job, error)
    except Exception as error:  # such as a lack of memory, or a lost worker
        return _Outcome(job, HmnetError(f"{type(error).__name__}: {error}"))


def _about(job: Job, message: str) -> str:
    audio = job.recording.audio
    return message if audio in message else f"{audio}: {message}"
