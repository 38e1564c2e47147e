"""`hmnet align`: the times of a known text, or new times for subtitles."""

import re
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from hmnet._util.cores import usable_cores
from hmnet._util.textfile import read_text
from hmnet.errors import InputError
from hmnet.formats import AlignmentFormat, RecordingInfo
from hmnet.formats.retiming import Subtitles
from hmnet.model.store import aligning_model
from hmnet.options import Options, TextType
from hmnet.results import Result
from hmnet_cli import parameters as p
from hmnet_cli.batch import Batch
from hmnet_cli.finding import Found
from hmnet_cli.output import Job, Output
from hmnet_cli.settings_flags import settings_flags

if TYPE_CHECKING:
    from hmnet_training.corpus.utterance import Utterance

_MANIFEST_SUFFIXES = (".tsv", ".csv", ".txt")


@settings_flags(only=("language", "voice", "phone_labels", "line_length"))
def align(
    source: Annotated[
        Path, Argument(help="A recording; a manifest; or a folder of recordings with .txt or .lab files.")
    ],
    text: Annotated[str | None, Option(help="What is said in the recording.")] = None,
    text_file: Annotated[
        Path | None, Option(metavar="FILE", help="The same in a file; or SRT or VTT to retime.")
    ] = None,
    text_type: Annotated[TextType, Option(help="How the text is written.")] = "text",
    model: p.Model = None,
    models: p.Models = None,
    server: p.Server = None,
    format: Annotated[AlignmentFormat | None, Option(help="By default json, or that of the subtitles.")] = None,
    output_dir: p.OutputDir = None,
    force: p.Force = False,
    jobs: p.Jobs = None,
    channel: p.Channel = None,
    track: p.Track = None,
    words: p.Words = None,
    profile: p.Profile = None,
    **settings: Any,
) -> None:
    """Find when each word and phone of a known text is said."""
    if text is not None and text_file:
        raise InputError("give --text or --text-file, not both")
    text = read_text(text_file) if text_file else text
    subtitles = Subtitles.parse(text or "")
    utterances = _utterances(source, text)
    recordings = [Found(str(each.audio), re.sub(r"[/\\\0]", "_", each.id)) for each in utterances]
    output = Output([format or (subtitles.format if subtitles else "json")], output_dir, force)
    output.check(recordings)
    layout = Options.of(line_length=settings.pop("line_length"))
    options = p.checked_options(words=words, profile=profile, **settings)
    transcripts = " ".join(utterance.text for utterance in utterances) if text_type == "text" else ""
    usual_model = aligning_model(transcripts, Options.of(**options).language)
    engine = p.engine(model, models, server, usual_model)
    writing = p.writing_of(engine, model or usual_model)

    def run(utterance: "Utterance") -> Result:
        if utterance.phones and (text_type == "phones" or not utterance.text):
            align_with = partial(engine.align, text=" ".join(utterance.phones), text_type="phones", **options)
        else:
            align_with = partial(engine.align, text=utterance.text, text_type=text_type, **options)
        if not utterance.start and utterance.end is None:
            return align_with(utterance.audio, channel=channel, track=track)
        if track is not None:
            raise InputError("--track is for whole recordings, not for rows with `start` or `end`")
        samples, rate = utterance.samples(channel)
        return align_with(samples, sample_rate=rate)

    work = [
        Job(recording, RecordingInfo(utterance.id, writing, layout, subtitles), partial(run, utterance))
        for recording, utterance in zip(recordings, utterances, strict=True)
    ]
    Batch(work, output).run(jobs or usable_cores())


def _utterances(source: Path, text: str | None) -> list["Utterance"]:
    from hmnet_training.corpus.sources import read_source
    from hmnet_training.corpus.utterance import Utterance

    if text is not None:
        return [Utterance(source.stem, source, text)]
    if not source.is_dir() and source.suffix.lower() not in _MANIFEST_SUFFIXES:
        raise InputError("a recording needs --text or --text-file")
    return read_source(source, whole=True)
