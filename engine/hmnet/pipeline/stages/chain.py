"""Running the stages that a model's card lists. Files and streams run the same ones."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from hmnet.model.model import Model
from hmnet.pipeline.finished import FinishedSegment
from hmnet.pipeline.stages.rescoring import rescore_lattice
from hmnet.pipeline.stages.written_form import write_out
from hmnet.results import Segment
from hmnet.search.slf import write_slf


class Stage(NamedTuple):
    """One step after the first pass."""

    run: Callable[[FinishedSegment], FinishedSegment]
    needs_audio: bool = False


# By their `kind` in a card.
STAGES = {
    "lattice-rescoring": Stage(rescore_lattice),
    "written-form": Stage(write_out),
}


def needs_audio(model: Model) -> bool:
    return any(STAGES[stage.kind].needs_audio for stage in model.card.stages)


def run_stages(segment: FinishedSegment) -> FinishedSegment:
    for stage in segment.task.model.card.stages:
        segment = STAGES[stage.kind].run(segment)
    return segment


def final_result(segment: FinishedSegment) -> Segment:
    """Return what the user gets of a segment that has been through its stages."""
    task = segment.task
    result = segment.result
    if not task.options.lattice or result.rejected:
        return result

    def text_of(label: int) -> str:
        return task.language_model.entry(label).term.text.strip()

    lattice = write_slf(segment.lattice, str(result.id), text_of, segment.clock, task.decoding.search)
    return replace(result, lattice=lattice)
