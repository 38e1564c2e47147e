"""The stage of `revise_with`: a slower and better model recognises a finished segment again."""

from dataclasses import replace

from hmnet.audio.files import Recording
from hmnet.model.model import Model
from hmnet.options import Options
from hmnet.pipeline.blocks import FeatureBlocks
from hmnet.pipeline.finished import FinishedSegment, finish_segment
from hmnet.pipeline.first_pass import FirstPass
from hmnet.pipeline.stages.chain import final_results, needs_audio, run_stages
from hmnet.pipeline.task import Task
from hmnet.results import Revision

_MARGIN = 0.4  # seconds around the first model's words, in which it may have missed some


def revise(model: Model, segment: FinishedSegment) -> FinishedSegment:
    """If the model finds no speech, the result keeps its times and has empty text.

    A segment in a language that the model lacks stays as it is.
    """
    assert segment.audio is not None
    language = segment.result.language
    if segment.task.requested.model.card.shared_outputs is None:  # nothing has judged the language
        language = model.card.language
    elif language not in model.card.languages:
        return segment
    excerpt = segment.audio.between(segment.result.start - _MARGIN, segment.result.end + _MARGIN)
    task = Task(model, reviser_options(segment.task.options).changed(language=language))
    blocks = FeatureBlocks(task, excerpt.sample_rate, keep_audio=needs_audio(model), first_sample=excerpt.first_sample)
    first_pass = FirstPass(task)
    for _ in first_pass.search_whole(blocks.read(Recording(excerpt.sample_rate, iter([excerpt.samples])))):
        pass
    revised = finish_segment(first_pass, blocks.clock(), segment.result.id)
    revised = run_stages(revised.with_audio(blocks.audio))
    if revised.has_speech:
        return revised
    return revised.with_result(start=segment.result.start, end=segment.result.end)


def revisions_of(model: Model, segment: FinishedSegment) -> list[Revision]:
    """Return a revision for each of the segment's finals."""
    revised = replace(revise(model, segment), turns=segment.turns)
    return [Revision(result) for result in final_results(revised)]


def reviser_options(options: Options) -> Options:
    """The voice, profile and effort were chosen for the first model. Speakers and language come with each segment."""
    return options.changed(voice="auto", profile=None, effort="normal", speakers=None, language="auto")
