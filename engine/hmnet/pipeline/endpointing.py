"""When a pause ends a segment."""

from collections.abc import Sequence

from hmnet.options import USUAL_ENDPOINT_SILENCE
from hmnet.pipeline.first_pass import FirstPass
from hmnet.pipeline.task import Task

_IDLE_RESTART = 5.0  # seconds of pause with no words, after which the voice sets compete afresh
_LEAST_OTHER_SPEECH = 0.3  # seconds; less may be a breath before a sentence of the grammar

# The log odds that the words end a sentence, and the seconds of pause that then end a segment.
_COMPLETE_LOG_ODDS = 3.0
_COMPLETE_SILENCE = 0.35
_UNFINISHED_LOG_ODDS = 1.7  # as after a particle
_UNFINISHED_SILENCE = 1.3
_WORDS_JUDGED = 10


def is_endpoint(first_pass: FirstPass, labels: Sequence[int], pause_frames: int) -> bool:
    """Tell whether the segment ends at this checkpoint. `labels` are the words of its best path."""
    task = first_pass.task
    decoder = first_pass.decoder
    options = task.options
    pause = pause_frames / task.model.frame_rate
    idle = pause_frames > 0 and not labels
    length_at_next_checkpoint = (decoder.frame + first_pass.checkpoint_frames) / task.model.frame_rate

    silence = options.endpoint_silence or USUAL_ENDPOINT_SILENCE
    if options.endpoint_silence is None and labels and pause >= _COMPLETE_SILENCE:
        silence = _silence_after(task, labels)
    # In the last third of the longest segment, ever shorter pauses will do, so that the cut seldom falls in a word.
    share_left = 1 - length_at_next_checkpoint / options.max_segment
    needed = silence * min(1, 3 * share_left)
    if idle and decoder.floored_frames >= _LEAST_OTHER_SPEECH * task.model.frame_rate:
        return pause >= needed  # speech outside the grammar must not spoil the next sentence
    if task.language_model.closed and pause >= needed and not decoder.may_end():
        needed *= 2  # the speaker has stopped within a sentence of the grammar
    if idle:
        needed = max(needed, min(_IDLE_RESTART, options.max_segment))
    return pause >= needed


def _silence_after(task: Task, labels: Sequence[int]) -> float:
    """Only a language's mark model knows where sentences end, and a second pass does better on long segments."""
    punctuator = task.writing.punctuator()
    if punctuator is None or task.language_model.closed or task.model.second_pass(task.options):
        return USUAL_ENDPOINT_SILENCE
    terms = [task.language_model.entry(label).term for label in labels[-_WORDS_JUDGED:]]
    if terms[-1].kind == "filler":
        return _UNFINISHED_SILENCE
    log_odds = punctuator.sentence_end_log_odds([term.text for term in terms if term.kind != "filler"])
    if log_odds >= _COMPLETE_LOG_ODDS:
        return _COMPLETE_SILENCE
    if log_odds <= _UNFINISHED_LOG_ODDS and len(terms) > 1:  # a lone word may be a whole reply
        return _UNFINISHED_SILENCE
    return USUAL_ENDPOINT_SILENCE
