"""Running the stages that a model's card lists. Files and streams run the same ones."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from hmnet.model.model import Model
from hmnet.options import Options
from hmnet.pipeline.finished import FinishedSegment
from hmnet.pipeline.stages.rescoring import rescore_lattice
from hmnet.pipeline.stages.written_form import write_out
from hmnet.pipeline.task import Task
from hmnet.pipeline.turns import split_into_turns
from hmnet.results import Segment
from hmnet.search.slf import write_slf


class Stage(NamedTuple):
    """One step after the first pass."""

    run: Callable[[FinishedSegment], FinishedSegment]
    needs_audio: bool = False


def _decode_again(segment: FinishedSegment) -> FinishedSegment:
    from hmnet.pipeline.stages.attention.stage import decode_again  # other models start sooner without it

    return decode_again(segment)


# By their `kind` in a card.
STAGES = {
    "lattice-rescoring": Stage(rescore_lattice),
    "attention": Stage(_decode_again, needs_audio=True),
    "written-form": Stage(write_out),
}


def needs_audio(model: Model) -> bool:
    return any(STAGES[stage.kind].needs_audio for stage in model.card.stages)


def is_slow(task: Task) -> bool:
    """Tell whether a segment's stages take too long to run between two partials."""
    return task.model.second_pass(task.options) is not None


def second_pass_cost(model: Model, options: Options) -> float:
    """Return the CPU seconds per second of audio that come on top of the card's `cpu_cost`."""
    stage = model.second_pass(options)
    return stage.cpu_cost if stage else 0


def run_stages(segment: FinishedSegment) -> FinishedSegment:
    for stage in segment.task.model.card.stages:
        segment = STAGES[stage.kind].run(segment)
    return segment


def final_results(segment: FinishedSegment) -> list[Segment]:
    """As `final_result`, for a stream: a segment for each turn."""
    return split_into_turns(final_result(segment), segment.turns, segment.task)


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
