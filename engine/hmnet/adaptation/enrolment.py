"""From a speaker's recordings to a profile."""

from collections.abc import Iterable, Sequence
from itertools import chain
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

Spoken = tuple[tuple[Floats, int], str | None]  # samples with their rate, and any text
Pieces = list[tuple[int, Floats]]  # phones, each with its frames
_FOLDS, _PART_SECONDS = 3, 40
_LEAST_CONFIDENCE = 0.7
_PAUSE_KEPT = 8  # frames on each side of speech


def enrol(recognizer: Recognizer, speech: Sequence[Spoken], method: Method) -> bytes:
    """Recordings that do not match their text are left out; so is speech beyond the first five minutes.

    Each recording is labelled again with a profile of the others. Its own would only confirm its mistakes.
    """
    model, card = recognizer.model, recognizer.model.card
    check_method(card, method)
    header = Header(model=card.name, analysis=card.analysis, phones=card.phones, method=method)
    rate, front_end = card.analysis.sample_rate, FrontEnd(card.analysis, card.mean, model.front_end.prior_mean)

    def label(samples: Floats, statics: Floats, text: str | None, profile: bytes | None) -> Pieces:
        options: dict[str, Any] = {"sample_rate": rate, "profile": profile}
        result = recognizer.align(samples, text, **options) if text else recognizer.recognize(samples, **options)
        return [] if result.mismatch else _cut(model, statics, result.words if text else _surest(result.words))

    heard, labelled, frame_count = [], [], 0
    for audio, text in (part for recording in speech for part in _parts(*recording)):
        samples = resample(*audio, rate)
        heard.append((samples, front_end.features(samples), text))
        labelled.append(label(*heard[-1], None))
        if (frame_count := frame_count + sum(len(frames) for _, frames in labelled[-1])) > MAX_FRAMES:
            break
    for fold in range(min(_FOLDS, len(labelled))):
        if others := _profile(header, (own for number, own in enumerate(labelled) if number % _FOLDS != fold)):
            labelled[fold::_FOLDS] = [label(*recording, others) for recording in heard[fold::_FOLDS]]
    if not (profile := _profile(header, labelled)):
        raise InputError("there is no speech to adapt to, or none that matches its text")
    return profile


def _parts(audio: tuple[Floats, int], text: str | None) -> list[Spoken]:
    """Cut up a long recording that has no text, so that no more of it is recognised than a profile holds."""
    samples, rate = audio
    count = 1 if text else len(samples) // (_PART_SECONDS * rate) + 1
    return [((part, rate), text) for part in np.array_split(samples, count)]


def _profile(header: Header, recordings: Iterable[Pieces]) -> bytes | None:
    pieces = list(chain(*recordings))
    lengths = np.array([len(frames) for _, frames in pieces], np.int32)
    pieces = pieces[: np.searchsorted(np.cumsum(lengths), MAX_FRAMES, "right")]
    if not any(phone for phone, _ in pieces):
        return None
    phones, statics = zip(*pieces, strict=True)
    return Profile(header, np.concatenate(statics), np.array(phones, np.int32), lengths[: len(pieces)]).to_bytes()


def _surest(words: list[Word]) -> list[Word]:
    """Adapting to a doubtful word would make the same mistake more certain."""
    least = min(_LEAST_CONFIDENCE, max((word.confidence for word in words), default=0))
    return [word for word in words if word.confidence >= least]


def _cut(model: Model, statics: Floats, words: list[Word]) -> Pieces:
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
