"""The command's entry point."""

import gc
import logging
import sys

import typer

from hmnet.errors import HmnetError
from hmnet_cli import drawing, listening, managing, training

app = typer.Typer(
    help="Speech recognition with HMnets.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (listening.recognize, listening.stream, listening.align, listening.adapt, managing.serve):
    app.command()(command)
for job in (training.train, training.experiment, training.lm, training.evaluate):
    app.command()(job)
app.add_typer(managing.models, name="models")
app.add_typer(drawing.draw, name="draw")


def main() -> None:
    for output in (sys.stdout, sys.stderr):
        output.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    logging.basicConfig(format="%(message)s")
    logging.getLogger("hmnet").setLevel(logging.INFO)
    gc.set_threshold(50_000)  # importing numba makes many objects and no garbage
    try:
        app()
    except HmnetError as error:
        sys.exit(f"hmnet: {error}")
    finally:
        gc.freeze()  # which spares the collections at exit
