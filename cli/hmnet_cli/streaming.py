"""`hmnet stream`: results as they form."""

import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated, Any, Literal

from typer import Argument, Option

from hmnet.audio.pcm import Encoding
from hmnet.formats import to_json
from hmnet.results import Event, Final, Partial, Revision
from hmnet_cli import parameters as p
from hmnet_cli.live import open_feed
from hmnet_cli.progress import ERASE_LINE, describe_other_languages
from hmnet_cli.settings_flags import settings_flags

_PARTIAL_WIDTH = 36  # characters, which may be double width; a longer line would wrap and could not be erased
_DIM = "\033[2m"
_PLAIN = "\033[0m"


@settings_flags(without=("line_length",))
def stream(
    audio: Annotated[str | None, Argument(help="A recording; or -, for raw samples or WAV on standard input.")] = None,
    mic: Annotated[bool, Option("--mic", help="Listen to the microphone.")] = False,
    model: p.Model = None,
    models: p.Models = None,
    server: p.Server = None,
    device: p.Device = "cpu",
    sample_rate: Annotated[int, Option(help="Of raw samples and the microphone.")] = 16000,
    encoding: Annotated[Encoding, Option(help="Of raw samples.")] = "pcm16",
    revise_with: Annotated[str | None, Option(metavar="NAME", help="A model that revises each segment.")] = None,
    format: Annotated[Literal["text", "json"], Option(help="json prints every event on a line.")] = "text",
    channel: p.Channel = None,
    track: p.Track = None,
    grammar: p.Grammar = None,
    words: p.Words = None,
    profile: p.Profile = None,
    **settings: Any,
) -> None:
    """Transcribe audio as it arrives, with partial and final results."""
    options = p.checked_options(grammar, words=words, profile=profile, **settings)
    engine = p.engine(model, models, server, device=device)
    reviser: Any = p.engine(revise_with, models, None, device=device) if revise_with and not server else revise_with
    show = _show_json if format == "json" else _show_text
    with open_feed(audio, mic, sample_rate, encoding, channel, track) as feed:
        recognition = engine.stream(feed.sample_rate, encoding=feed.encoding, revise_with=reviser, **options)
        with suppress(KeyboardInterrupt):
            for chunk in feed.chunks:
                show(recognition.feed(chunk))
        show(recognition.finish())


def _show_json(events: Sequence[Event]) -> None:
    for event in events:
        print(to_json(event), flush=True)


def _show_text(events: Sequence[Event]) -> None:
    """Finals go to standard output, and partials to a terminal's standard error."""
    for event in events:
        if sys.stderr.isatty():
            line = _partial_line(event) if isinstance(event, Partial) else ""
            print(ERASE_LINE + line, end="", file=sys.stderr, flush=True)
        if isinstance(event, Final) and (notice := describe_other_languages([event.segment])):
            print(f"hmnet: {notice}", file=sys.stderr, flush=True)
        if isinstance(event, Final | Revision) and event.segment.text:
            revised = "revised: " if isinstance(event, Revision) else ""
            speaker = f"{event.segment.speaker}: " if event.segment.speaker else ""
            print(revised + speaker + event.segment.text, flush=True)


def _partial_line(event: Partial) -> str:
    """Return the end of the text, dim where it may still change."""
    start = max(len(event.text) - _PARTIAL_WIDTH, 0)
    unstable = event.text[max(start, len(event.stable)) :]
    return event.stable[start:] + _DIM + unstable + _PLAIN
