"""The command's entry point."""

import errno
import gc
import logging
import os
import sys

import typer

from hmnet.errors import HmnetError
from hmnet_cli import adapting, aligning, drawing, managing, recognizing, streaming, training

app = typer.Typer(
    help="Speech recognition with HMnets.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (recognizing.recognize, streaming.stream, aligning.align, adapting.adapt, managing.serve):
    app.command()(command)
for job in (training.train, training.experiment, training.lm):
    app.command()(job)
app.command(cls=training.EvaluateCommand)(training.evaluate)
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
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python would try to flush it again
        sys.exit(f"hmnet: cannot write {error.filename or 'the output'}: {error.strerror}")
    finally:
        gc.freeze()  # which spares the collections at exit
