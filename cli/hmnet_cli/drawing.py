"""Subcommands that draw."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from hmnet_cli import parameters as p
from hmnet_cli.output import write_file

draw = typer.Typer(help="Draw part of an HMnet, or a lattice.", no_args_is_help=True, rich_markup_mode=None)
Picture = Annotated[Path | None, Option(metavar="FILE", help=".svg, .png, .pdf or .dot; otherwise DOT is printed.")]


@draw.command()
def phone(
    phone: Annotated[str, Argument(help="One of the model's phones.")],
    model: p.Model = "ja-hmnet",
    models: p.Models = None,
    output: Picture = None,
) -> None:
    """Draw the states and paths of one phone, with the contexts that they accept."""
    from hmnet.recognizer import load
    from hmnet_training.drawing import draw_phone

    _show(draw_phone(load(model, models=models).model, phone), output)


@draw.command()
def lattice(
    audio: Annotated[Path, Argument(help="A short recording.")],
    model: p.Model = None,
    models: p.Models = None,
    unit: p.Unit = "words",
    output: Picture = None,
) -> None:
    """Draw the likely words of a recording's lattice."""
    from hmnet_training.drawing import draw_lattices

    result = p.engine(model, models, None).recognize(audio, unit=unit, lattice=True)
    _show(draw_lattices([segment.lattice or "" for segment in result.segments]), output)


def _show(graph: object, output: Path | None) -> None:
    from hmnet_training.drawing import rendered

    if output:
        write_file(output, rendered(graph, output.suffix))
    else:
        print(graph, end="")
