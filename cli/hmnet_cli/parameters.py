"""Options that several subcommands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

from hmnet import options
from hmnet.errors import InputError
from hmnet.grammar.shipped import SHIPPED
from hmnet.text import Writing, writing_for

if TYPE_CHECKING:
    from hmnet.recognizer import Recognizer
    from hmnet_client import Client

Model = Annotated[str | None, Option(metavar="NAME", help="A model's name or folder.")]
Models = Annotated[
    Path | None, Option(metavar="DIR", help="A folder of further models; otherwise HMNET_MODELS, or ./models.")
]
Server = Annotated[str | None, Option(metavar="URL", help="Use a server; its key is read from HMNET_API_KEY.")]
Device = Annotated[Literal["cpu", "cuda"], Option(help="Where a model's second pass runs.")]
Unit = Annotated[options.Unit, Option(help="What to recognise.")]
Voice = Annotated[options.Voice, Option(help="The voice set; with auto they compete.")]
Effort = Annotated[options.Effort, Option(help="Trade accuracy for speed.")]
Grammar = Annotated[
    Path | None, Option(metavar="FILE", help=f"JSGF or a list of phrases, or one of: {', '.join(SHIPPED)}.")
]
Words = Annotated[Path | None, Option(metavar="FILE", help="Lines of word, optional reading and optional boost.")]
Profile = Annotated[Path | None, Option(metavar="FILE", help="A speaker's profile from `hmnet adapt`.")]
Channel = Annotated[int | None, Option(metavar="N", min=0, help="Use one channel, counted from 0.")]
Track = Annotated[int | None, Option(metavar="N", min=0, help="Use this audio track, counted from 0.")]
Jobs = Annotated[int | None, Option(metavar="N", min=1, help="How many cores to use; otherwise all.")]
OutputDir = Annotated[Path | None, Option(metavar="DIR", help="Write a file for each recording.")]
Force = Annotated[bool, Option("--force", help="Overwrite existing files.")]


def checked_options(grammar: Path | None = None, **values: Any) -> dict[str, Any]:
    """Read the files among the options, once; return the options that differ from the defaults. None is a default."""
    if grammar and not grammar.exists():
        grammar = SHIPPED.get(str(grammar), grammar)
    given = {name: value for name, value in values.items() if value is not None}
    return options.Options.of(grammar=grammar, **given).model_dump(exclude_defaults=True)


def engine(
    model: str | None, models: Path | None, server: str | None, default: str | None = None, *, device: str = "cpu"
) -> "Recognizer | Client":
    if server is None:
        from hmnet.recognizer import load

        return load(model or default, models=models, device=device)
    if models:
        raise InputError("--models has no effect on a server; set HMNET_MODELS where it runs")
    if device != "cpu":
        raise InputError("--device has no effect on a server; choose it where the server runs")
    from hmnet_client import Client

    return Client(server, model=model)


def prepare(engine: "Recognizer | Client", values: dict[str, Any]) -> None:
    """Report a bad option once, rather than once for each recording."""
    if hasattr(engine, "prepare"):
        engine.prepare(options.Options.of(**values))


def writing_of(engine: "Recognizer | Client", model: str | None) -> Writing:
    if hasattr(engine, "model"):
        return engine.model.writing
    for summary in engine.models():
        if summary.name == model or (summary.default and not model):
            return writing_for(summary.language)
    return Writing()
