"""From a speaker's recordings to a profile."""

from collections.abc import Sequence
from typing import Any, get_args

import numpy as np

from hmnet.adaptation.fitting import gaussian_scorer
from hmnet.adaptation.profile import MAX_FRAMES, Header, Profile
from hmnet.arrays import Floats
from hmnet.audio.pcm import Resampler, as_samples
from hmnet.errors import InputError
from hmnet.frontend.pipeline import FrontEnd
from hmnet.model.model import Model
from hmnet.options import Method
from hmnet.recognizer import Recognizer
from hmnet.results import Result

_PASSES = 3  # each profile gives better labels for the next
_PAUSE_KEPT = 8  # frames on each side of speech


def enrol(recognizer: Recognizer, speech: Sequence[tuple[tuple[Floats, int], str | None]], method: Method) -> bytes:
    """Recordings that do not match their text are left out; so is speech beyond the first five minutes."""
    model, card = recognizer.model, recognizer.model.card
    gaussian_scorer(model)
    if method not in get_args(Method):
        raise InputError(f"the method must be one of {', '.join(get_args(Method))}")
    header = Header(model=card.name, analysis=card.analysis, phones=card.phones, method=method)
    rate, front_end = card.analysis.sample_rate, FrontEnd(card.analysis, card.mean, model.front_end.prior_mean)
    recordings = [(Resampler(own, rate).push(as_samples(samples), last=True), text) for (samples, own), text in speech]
    profile = None
    for _ in range(_PASSES):
        pieces: list[tuple[int, Floats]] = []
        for samples, text in recordings:
            options: dict[str, Any] = {"sample_rate": rate, "profile": profile}
            result = recognizer.align(samples, text, **options) if text else recognizer.recognize(samples, **options)
            pieces += [] if result.mismatch else _cut(model, front_end.features(samples), result)
            if sum(len(frames) for _, frames in pieces) > MAX_FRAMES:
                break
        lengths = np.array([len(frames) for _, frames in pieces], np.int32)
        pieces = pieces[: np.searchsorted(np.cumsum(lengths), MAX_FRAMES, "right")]
        if not any(phone for phone, _ in pieces):
            raise InputError("there is no speech to adapt to, or none that matches its text")
        phones, statics = zip(*pieces, strict=True)
        profile = Profile(
            header, np.concatenate(statics), np.array(phones, np.int32), lengths[: len(pieces)]
        ).to_bytes()
    assert profile is not None
    return profile


def _cut(model: Model, statics: Floats, result: Result) -> list[tuple[int, Floats]]:
    """Return each phone with its frames. Of a pause, only the edges are kept, as context."""
    pieces, done = [], 0
    for phone in (phone for word in result.words for phone in word.phones):
        start, stop = (round((time + model.card.lateness) * model.frame_rate) for time in (phone.start, phone.end))
        pause = statics[done:start]
        pieces += [
            (0, np.delete(pause, slice(_PAUSE_KEPT, -_PAUSE_KEPT), 0)),
            (model.card.phones.index(phone.text), statics[start:stop]),
        ]
        done = stop
    pieces.append((0, statics[done : done + _PAUSE_KEPT]))
    return [(phone, frames) for phone, frames in pieces if len(frames)]
