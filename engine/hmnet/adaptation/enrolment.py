"""From a speaker's recordings to a profile."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hmnet.adaptation.fitting import check_method
from hmnet.adaptation.profile import MAX_FRAMES, Header, Profile
from hmnet.arrays import Floats
from hmnet.audio.pcm import resample
from hmnet.errors import InputError
from hmnet.frontend.pipeline import FrontEnd
from hmnet.model.model import Model
from hmnet.options import Method
from hmnet.recognizer import Recognizer
from hmnet.results import Word

_PASSES = 3  # each profile gives better labels for the next
_LEAST_CONFIDENCE = 0.7
_PAUSE_KEPT = 8  # frames on each side of speech


def enrol(recognizer: Recognizer, speech: Sequence[tuple[tuple[Floats, int], str | None]], method: Method) -> bytes:
    """Recordings that do not match their text are left out; so is speech beyond the first five minutes."""
    model, card = recognizer.model, recognizer.model.card
    check_method(card, method)
    header = Header(model=card.name, analysis=card.analysis, phones=card.phones, method=method)
    rate, front_end = card.analysis.sample_rate, FrontEnd(card.analysis, card.mean, model.front_end.prior_mean)
    recordings = [(resample(samples, own, rate), text) for (samples, own), text in speech]
    profile = None
    for _ in range(_PASSES):
        pieces: list[tuple[int, Floats]] = []
        for samples, text in recordings:
            options: dict[str, Any] = {"sample_rate": rate, "profile": profile}
            result = recognizer.align(samples, text, **options) if text else recognizer.recognize(samples, **options)
            words = result.words if text else _surest(result.words)
            pieces += [] if result.mismatch else _cut(model, front_end.features(samples), words)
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


def _surest(words: list[Word]) -> list[Word]:
    """Adapting to a doubtful word would make the same mistake more certain."""
    least = min(_LEAST_CONFIDENCE, max((word.confidence for word in words), default=0))
    return [word for word in words if word.confidence >= least]


def _cut(model: Model, statics: Floats, words: list[Word]) -> list[tuple[int, Floats]]:
    """Return each phone with its frames. Of what lies between, only the edges are kept, as context."""
    pieces, done = [], 0
    for phone in (phone for word in words for phone in word.phones):
        start, stop = (round((time + model.card.lateness) * model.frame_rate) for time in (phone.start, phone.end))
        pause = statics[done:start]
        pieces += [
            (0, np.delete(pause, slice(_PAUSE_KEPT, -_PAUSE_KEPT), 0)),
            (model.card.phones.index(phone.text), statics[start:stop]),
        ]
        done = stop
    pieces.append((0, statics[done : done + _PAUSE_KEPT]))
    return [(phone, frames) for phone, frames in pieces if len(frames)]
