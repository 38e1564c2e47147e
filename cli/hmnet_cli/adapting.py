"""`hmnet adapt`: a speaker's profile."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hmnet.errors import InputError
from hmnet.model.store import ADAPTING_MODEL
from hmnet.options import Method
from hmnet_cli import parameters as p
from hmnet_cli.output import write_file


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
    profile = recognizer.adapt(speech, sample_rate=SAMPLE_RATE, method=method)
    write_file(output, profile, private=True)  # it describes a person's voice
    print(f"Use it with --model {recognizer.name} --profile {output}", file=sys.stderr)
