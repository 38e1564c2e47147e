"""`hmnet recognize`: files and whole folders."""

import math
import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import Annotated, Any, cast

from typer import Argument, BadParameter, Option

from hmnet._util.cores import usable_cores
from hmnet.errors import InputError
from hmnet.formats import WRITERS, Format, RecordingInfo
from hmnet.model.store import Store, default_model
from hmnet.options import Options
from hmnet.results import Result
from hmnet_cli import parameters as p
from hmnet_cli.batch import Batch
from hmnet_cli.finding import STANDARD_INPUT, Found, find_recordings
from hmnet_cli.output import Job, Output
from hmnet_cli.settings_flags import settings_flags

_FORMAT_HELP = f"One of {', '.join(WRITERS)}; or several, with commas. By default text, or json with --n-best."


@settings_flags()
def recognize(
    audio: Annotated[list[str], Argument(help="Recordings, or folders of them; - is standard input.")],
    model: p.Model = None,
    models: p.Models = None,
    server: p.Server = None,
    device: p.Device = "cpu",
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Spread the files over a Dask cluster.")] = None,
    format: Annotated[list[str] | None, Option("--format", metavar="FORMAT", help=_FORMAT_HELP)] = None,
    output_dir: p.OutputDir = None,
    force: p.Force = False,
    jobs: p.Jobs = None,
    channel: p.Channel = None,
    track: p.Track = None,
    grammar: p.Grammar = None,
    words: p.Words = None,
    profile: p.Profile = None,
    **settings: Any,
) -> None:
    """Transcribe recordings."""
    if scheduler and (server or jobs):
        raise InputError("--scheduler uses the cluster's cores, so it goes with neither --server nor --jobs")
    default_format = "json" if (settings["n_best"] or 1) > 1 else "text"
    output = Output(_formats(format or [default_format]), output_dir, force)
    recordings = find_recordings(audio)
    output.check(recordings)
    for form in output.formats:
        settings |= {name: settings[name] or value for name, value in WRITERS[form].needs.items()}
    options = p.checked_options(grammar, words=words, profile=profile, **settings)

    engine = p.engine(model, models, server, device="cpu" if scheduler else device)
    p.prepare(engine, options)
    describe = partial(RecordingInfo, writing=p.writing_of(engine, model), options=Options.of(**options))

    def run_all(recognize_one: Callable[..., Result], threads: int) -> None:
        run = partial(recognize_one, channel=channel, track=track, **options)
        work = [Job(found, describe(found.name), partial(run, _source(found))) for found in recordings]
        Batch(work, output).run(threads)

    if scheduler:
        from hmnet_cli.cluster import RemoteModel, open_cluster

        folder = Store(models).locate(model or default_model())
        remote = RemoteModel.at(folder, cast(Any, engine).version, device)
        with open_cluster(scheduler, remote) as cluster:
            run_all(cluster.recognize, cluster.capacity)
    elif server:
        run_all(engine.recognize, jobs or usable_cores())
    elif len(recordings) == 1:  # the engine counts the cores only if the recording is long enough to use them
        run_all(partial(engine.recognize, jobs=jobs), 1)
    else:
        cores = jobs or usable_cores()
        files_left = sum(1 for found in recordings if output.missing(found))
        cores_for_each = math.ceil(cores / max(files_left, 1))  # few files share the cores among their spans
        run_all(partial(engine.recognize, jobs=cores_for_each), cores)


def _formats(flags: Sequence[str]) -> list[Format]:
    names = dict.fromkeys(name.strip() for flag in flags for name in flag.split(","))
    for name in names:
        if name not in WRITERS:
            raise BadParameter(f"{name!r} is not one of {', '.join(WRITERS)}", param_hint="--format")
    return cast(list[Format], list(names))


def _source(recording: Found) -> str | bytes:
    return sys.stdin.buffer.read() if recording.audio == STANDARD_INPUT else recording.audio
