"""When a pause ends a segment."""

from hmnet.pipeline.first_pass import FirstPass

_IDLE_RESTART = 5.0  # seconds of pause with no words, after which the voice sets compete afresh
_LEAST_OTHER_SPEECH = 0.3  # seconds; less may be a breath before a sentence of the grammar


def is_endpoint(first_pass: FirstPass, pause_frames: int, *, idle: bool) -> bool:
    """Tell whether the segment ends at this checkpoint. It is `idle` if its best path has no words."""
    task = first_pass.task
    decoder = first_pass.decoder
    options = task.options
    pause = pause_frames / task.model.frame_rate
    length_at_next_checkpoint = (decoder.frame + first_pass.checkpoint_frames) / task.model.frame_rate

    # In the last third of the longest segment, ever shorter pauses will do, so that the cut seldom falls in a word.
    share_left = 1 - length_at_next_checkpoint / options.max_segment
    needed = options.endpoint_silence * min(1, 3 * share_left)
    if idle and decoder.floored_frames >= _LEAST_OTHER_SPEECH * task.model.frame_rate:
        return pause >= needed  # speech outside the grammar must not spoil the next sentence
    if task.language_model.closed and pause >= needed and not decoder.may_end():
        needed *= 2  # the speaker has stopped within a sentence of the grammar
    if idle:
        needed = max(needed, min(_IDLE_RESTART, options.max_segment))
    return pause >= needed
