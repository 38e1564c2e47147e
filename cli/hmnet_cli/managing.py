"""Subcommands that manage models and serve them."""

import json
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from hmnet.errors import InputError, explain
from hmnet.model.store import Store, default_model
from hmnet_cli import parameters as p
from hmnet_cli.output import write_file

models = typer.Typer(rich_markup_mode=None)


def serve(
    host: Annotated[str | None, Option(help="By default 127.0.0.1; 0.0.0.0 lets other machines in.")] = None,
    port: Annotated[int | None, Option(help="By default 8000.")] = None,
    model: Annotated[str | None, Option(metavar="NAME", help="The default model.")] = None,
    models: p.Models = None,
    jobs: p.Jobs = None,
    processes: Annotated[
        int | None, Option(metavar="N", min=1, help="How many processes share the port and the models; by default 1.")
    ] = None,
    device: Annotated[Literal["cpu", "cuda"] | None, Option(help="Where second passes run; by default cpu.")] = None,
) -> None:
    """Serve REST, WebSocket streams and the web page. Other settings are HMNET_* variables."""
    from hmnet_server.main import serve as run
    from hmnet_server.settings import ServerSettings

    given = {"host": host, "port": port, "default_model": model, "models": models, "device": device}
    given |= {"workers": jobs, "processes": processes}
    try:
        settings = ServerSettings(**{name: value for name, value in given.items() if value is not None})  # type: ignore[arg-type]
    except ValueError as error:
        raise InputError(f"a server setting is wrong: {explain(error)}") from None
    run(settings)


@models.callback(invoke_without_command=True)
def list_models(
    context: typer.Context,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
    models: p.Models = None,
    server: p.Server = None,
) -> None:
    """List the models."""
    if context.invoked_subcommand:
        return
    if server:
        from hmnet_client import Client

        summaries = Client(server).models()
    else:
        from hmnet.model.summary import summarize

        summaries = [summarize(folder, default_model()) for folder in Store(models).folders().values()]
    if as_json:
        print(json.dumps([summary.model_dump() for summary in summaries], ensure_ascii=False))
        return
    for summary in summaries:
        notes = " (default)" * summary.default + (f" (downloads {summary.download})" if summary.download else "")
        print(f"{summary.name:<14} {summary.version:<6}  {summary.error or summary.description}{notes}")


@models.command()
def pull(name: Annotated[str, Argument(help="A model that needs a download.")], models: p.Models = None) -> None:
    """Download what a model needs, convert it, and check that it loads."""
    p.engine(name, models, None)
    print(f"{name} is ready.", file=sys.stderr)


@models.command()
def export(
    name: Annotated[str, Argument(help="A model.")],
    folder: Annotated[Path, Argument(help="Where to write words.dic and words.arpa, or those for phones.")],
    unit: p.Unit = "words",
    models: p.Models = None,
    force: p.Force = False,
) -> None:
    """Write a model's lexicon and n-gram for other toolkits."""
    from hmnet.model.loading import load_decoding_network, read_card
    from hmnet_training.lm import arpa

    paths, source = [folder / f"{unit}.dic", folder / f"{unit}.arpa"], Store(models).locate(name)
    if not force and any(path.exists() for path in paths):
        raise InputError(f"{folder} already has these files; pass --force to overwrite them")
    card = read_card(source)
    for path, text in zip(paths, arpa.export(load_decoding_network(source, card, unit), card.phones), strict=True):
        write_file(path, text.encode())
