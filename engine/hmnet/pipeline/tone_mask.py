"""Making tones score as pauses, whatever the acoustic model thinks of them."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from hmnet._util.arrays import Flags, Floats, Ints
from hmnet.frontend.tones import DELAY_SECONDS
from hmnet.pipeline.task import Task

# The lead of the pause over the best state, in the language model's nats per second. It is small, so that a word
# survives a few frames that were taken for a tone.
_PAUSE_LEAD = 10
_CERTAIN = 20  # nats for each frame
# A network hears a tone coming, and can take the hiss before it for a consonant. Real speech leads by far more.
_APPROACH_SECONDS = 0.25
_APPROACH_BONUS = 3  # nats for each frame


class _Softmax(NamedTuple):
    """Columns of the scores that compete with one another."""

    columns: slice
    pauses: Ints  # among those
    lead: float


def verdict_delay(task: Task) -> int:
    """Return the number of feature frames by which the tone detector's verdicts are late."""
    return round(DELAY_SECONDS * task.model.card.analysis.frame_rate)


class ToneMask:
    """Matches the verdicts that come with blocks to the scores that come later. It never holds scores back."""

    def __init__(self, task: Task) -> None:
        lm_weight = task.search_settings.lm_weight
        lead = _PAUSE_LEAD * lm_weight / task.model.frame_rate
        self._softmaxes = [_Softmax(slice(None), task.model.graph(lm_weight).pause_columns, lead)]
        if shared := task.model.card.shared_outputs:
            first = np.zeros(1, np.int32)
            self._softmaxes = [_Softmax(shared.columns(language), first, lead) for language in shared.state_counts]
            self._softmaxes.append(_Softmax(shared.class_columns, first + len(shared.classes), _CERTAIN))
        self._approach_frames = round(_APPROACH_SECONDS * task.model.frame_rate)
        self._stride = task.scorer.stride
        self._delay = max(verdict_delay(task) - task.front_end.look_ahead, 0)  # what the front-end has not made up
        self._verdicts: Flags = np.empty(0, np.bool_)  # from the next frame of scores on

    def extend(self, verdicts: Flags) -> None:
        self._verdicts = np.concatenate([self._verdicts, verdicts])

    def advance(self, score_frames: int) -> None:
        self._verdicts = self._verdicts[score_frames * self._stride :]

    def apply(self, scores: Floats) -> Floats:
        """Return the scores of the next frames, masked. The newest verdict stands in for those still to come."""
        if not len(scores) or not self._verdicts.any():
            return scores
        positions = self._delay + self._stride * np.arange(len(scores) + self._approach_frames)
        is_tone = self._verdicts.take(positions, mode="clip")
        frames = np.flatnonzero(is_tone[: len(scores)])
        tone_is_near = sliding_window_view(is_tone, self._approach_frames + 1).any(axis=1)
        approaching = np.flatnonzero(tone_is_near & ~is_tone[: len(scores)])
        masked = scores.copy()
        for columns, pauses, lead in self._softmaxes:
            part = masked[:, columns]
            scored_pauses = pauses[pauses < part.shape[1]]  # a profile has fewer voice sets
            part[np.ix_(approaching, scored_pauses)] += _APPROACH_BONUS
            part[np.ix_(frames, scored_pauses)] = part[frames].max(axis=1, keepdims=True) + np.float32(lead)
        return masked
