"""hmnet, in which a model named `slow` has a second pass that waits while the file `hold` is beside the models."""

import os
import time
from pathlib import Path
from types import SimpleNamespace

from hmnet.model.model import Model
from hmnet.pipeline.stages.chain import STAGES, is_slow
from hmnet_cli.main import main

HOLD = Path(os.environ["HMNET_MODELS"]).with_name("hold")
written_form = STAGES["written-form"]


def second_pass(model, options):
    if model.card.name == "slow" and options.grammar is None:
        return SimpleNamespace(cpu_cost=0.3)
    return None


def write_slowly(segment):
    segment = written_form.run(segment)
    if not is_slow(segment.task):
        return segment
    while HOLD.exists():
        time.sleep(0.02)
    return segment.with_result(text=segment.result.text + "!")


Model.second_pass = second_pass
STAGES["written-form"] = written_form._replace(run=write_slowly)
main()
