"""Subcommands that listen to recordings: recognize, stream, align and adapt."""

import sys
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from hmnet._util.cores import usable_cores
from hmnet._util.textfile import read_text
from hmnet.audio.pcm import Encoding
from hmnet.errors import InputError
from hmnet.formats import Format
from hmnet.model.store import ADAPTING_MODEL, ALIGNING_MODEL
from hmnet.options import Method, TextType
from hmnet_cli import live
from hmnet_cli import parameters as p
from hmnet_cli.output import Item, Output, write_file


def recognize(
    audio: Annotated[list[str], Argument(help="Recordings; - is standard input.")],
    model: p.Model = None,
    models: p.Models = None,
    server: p.Server = None,
    unit: p.Unit = "words",
    n_best: p.NBest = 1,
    channel: p.Channel = None,
    voice: p.Voice = "auto",
    effort: p.Effort = "normal",
    grammar: p.Grammar = None,
    words: p.Words = None,
    profile: p.Profile = None,
    phone_labels: p.PhoneLabels = "atr",
    format: Annotated[Format | None, Option(help="By default text, or json with --n-best.")] = None,
    output_dir: p.OutputDir = None,
    force: p.Force = False,
    jobs: p.Jobs = None,
) -> None:
    """Transcribe recordings."""
    output = Output(format or ("json" if n_best > 1 else "text"), output_dir, force)
    output.check([Path(path).stem for path in audio])
    options = p.checked_options(
        grammar, words=words, profile=profile, unit=unit, n_best=n_best, voice=voice, effort=effort,
        phone_labels=phone_labels, lattice=output.format == "slf",
    )  # fmt: skip
    engine = p.engine(model, models, server)
    p.prepare(engine, options)
    sources = [sys.stdin.buffer.read() if path == "-" else path for path in audio]
    if not server:  # few files share the cores among their spans
        options["jobs"] = jobs if len(audio) == 1 else -(-(jobs or usable_cores()) // len(audio))
    run = partial(engine.recognize, channel=channel, **options)
    items = [Item(path, Path(path).stem, partial(run, source)) for path, source in zip(audio, sources, strict=True)]
    output.write_all(items, p.writing_of(engine, model), jobs)


def stream(
    audio: Annotated[str | None, Argument(help="A recording; or -, for raw samples or WAV on standard input.")] = None,
    mic: Annotated[bool, Option("--mic", help="Listen to the microphone.")] = False,
    model: p.Model = None,
    models: p.Models = None,
    server: p.Server = None,
    sample_rate: Annotated[int, Option(help="Of raw samples and the microphone.")] = 16000,
    encoding: Annotated[Encoding, Option(help="Of raw samples.")] = "pcm16",
    revise_with: Annotated[str | None, Option(metavar="NAME", help="A model that hears each segment again.")] = None,
    endpoint_silence: Annotated[float | None, Option(help="Seconds of pause that end a segment.")] = None,
    unit: p.Unit = "words",
    n_best: p.NBest = 1,
    channel: p.Channel = None,
    voice: p.Voice = "auto",
    effort: p.Effort = "normal",
    grammar: p.Grammar = None,
    words: p.Words = None,
    profile: p.Profile = None,
    phone_labels: p.PhoneLabels = "atr",
    format: Annotated[Literal["text", "json"], Option(help="json prints every event on a line.")] = "text",
) -> None:
    """Transcribe audio as it arrives, with partial and final results."""
    timing = {} if endpoint_silence is None else {"endpoint_silence": endpoint_silence}
    options = p.checked_options(
        grammar, words=words, profile=profile, unit=unit, n_best=n_best, voice=voice, effort=effort,
        phone_labels=phone_labels, **timing,
    )  # fmt: skip
    engine = p.engine(model, models, server)
    reviser: Any = p.engine(revise_with, models, None) if revise_with and not server else revise_with
    with live.open_feed(audio, mic, sample_rate, encoding, channel) as feed:
        recognition = engine.stream(feed.sample_rate, encoding=feed.encoding, revise_with=reviser, **options)
        with suppress(KeyboardInterrupt):
            for chunk in feed.chunks:
                live.show(recognition.feed(chunk), format == "json")
        live.show(recognition.finish(), format == "json")


def align(
    source: Annotated[
        Path, Argument(help="A recording; a manifest; or a folder of recordings with .txt or .lab files.")
    ],
    text: Annotated[str | None, Option(help="What is said in the recording.")] = None,
    text_file: Annotated[Path | None, Option(metavar="FILE", help="The same, in a file.")] = None,
    text_type: Annotated[TextType, Option(help="How the text is written.")] = "text",
    model: p.Model = None,
    models: p.Models = None,
    server: p.Server = None,
    channel: p.Channel = None,
    voice: p.Voice = "auto",
    words: p.Words = None,
    profile: p.Profile = None,
    phone_labels: p.PhoneLabels = "atr",
    format: Annotated[Literal["json", "text", "ctm", "srt", "vtt", "textgrid"], Option()] = "json",
    output_dir: p.OutputDir = None,
    force: p.Force = False,
    jobs: p.Jobs = None,
) -> None:
    """Find when each word and phone of a known text is said."""
    from hmnet_training.corpus.sources import read_source
    from hmnet_training.corpus.utterance import Utterance

    if text is not None and text_file:
        raise InputError("give --text or --text-file, not both")
    text = read_text(text_file) if text_file else text
    if text is None and not source.is_dir() and source.suffix.lower() not in (".tsv", ".csv", ".txt"):
        raise InputError("a recording needs --text or --text-file")
    utterances = read_source(source, whole=True) if text is None else [Utterance(source.stem, source, text)]
    output = Output(format, output_dir, force)
    output.check([utterance.id for utterance in utterances])
    options = p.checked_options(words=words, profile=profile, voice=voice, phone_labels=phone_labels)
    engine = p.engine(model, models, server, ALIGNING_MODEL)

    def run(utterance: Utterance) -> Any:
        as_phones = utterance.phones and (text_type == "phones" or not utterance.text)
        said, kind = (" ".join(utterance.phones), "phones") if as_phones else (utterance.text, text_type)
        given: dict[str, Any] = options | {"text_type": kind}
        if not utterance.start and utterance.end is None:
            return engine.align(utterance.audio, said, channel=channel, **given)
        samples, rate = utterance.samples(channel)
        return engine.align(samples, said, sample_rate=rate, **given)

    items = [Item(str(utterance.audio), utterance.id, partial(run, utterance)) for utterance in utterances]
    output.write_all(items, p.writing_of(engine, model or ALIGNING_MODEL), jobs)


def adapt(
    manifest: Annotated[Path, Argument(help="One speaker's recordings, with or without `text`.")],
    output: Annotated[Path, Option(metavar="PROFILE", help="Where to write the profile.")],
    method: Annotated[Method, Option(help="By default each method builds on the one before.")] = "all",
    model: p.Model = None,
    models: p.Models = None,
    force: p.Force = False,
) -> None:
    """Make a speaker's profile from a few sentences."""
    from hmnet.recognizer import load
    from hmnet_training.corpus.shards import SAMPLE_RATE
    from hmnet_training.corpus.sources import read_source
    from hmnet_training.evaluation.evaluate import load_trial

    if output.exists() and not force:
        raise InputError(f"{output} exists; pass --force to overwrite it")
    speech = [
        (load_trial(utterance).samples, utterance.text or None)
        for utterance in read_source(manifest, transcribed=False)
    ]
    recognizer = load(model or ADAPTING_MODEL, models=models)
    write_file(output, recognizer.adapt(speech, sample_rate=SAMPLE_RATE, method=method))
    print(f"Use it with --model {recognizer.name} --profile {output}", file=sys.stderr)
