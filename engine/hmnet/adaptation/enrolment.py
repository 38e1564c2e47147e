"""From a speaker's recordings to a profile."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from hmnet.adaptation.fitting import check_method, normalised_set
from hmnet.adaptation.profile import MAX_FRAMES, Header, Profile
from hmnet.arrays import Floats, Ints
from hmnet.audio.pcm import resample
from hmnet.errors import InputError
from hmnet.frontend.mean import speech_mean
from hmnet.frontend.pipeline import FeatureStream, FrontEnd
from hmnet.language.word_ends import as_word
from hmnet.model.model import Model
from hmnet.options import Method
from hmnet.recognizer import Recognizer
from hmnet.results import Word

Spoken = tuple[tuple[Floats, int], str | None]  # samples with their rate, and any text
Pieces = list[tuple[int, Ints]]  # phones, each with its frames
_FOLDS, _PART_SECONDS = 3, 40
_LEAST_CONFIDENCE = 0.7
_PAUSE_KEPT = 8  # frames on each side of speech
_LEAST_TO_NORMALISE = 8  # seconds of speech; with less, fMLLR cannot reach the normalised Gaussians


class _Heard(NamedTuple):
    samples: Floats
    statics: Floats  # with their mean still in
    text: str | None


def enrol(recognizer: Recognizer, speech: Sequence[Spoken], method: Method) -> bytes:
    """Recordings that do not match their text are left out; so is speech beyond the first five minutes.

    Each recording is labelled again with a profile of the others. Its own would only confirm its mistakes.
    """
    model, card = recognizer.model, recognizer.model.card
    check_method(card, method)
    rate = card.analysis.sample_rate

    def label(heard: _Heard, profile: bytes | None) -> Pieces:
        samples, statics, text = heard
        options: dict[str, Any] = {"sample_rate": rate, "profile": profile}
        result = recognizer.align(samples, text, **options) if text else recognizer.recognize(samples, **options)
        return [] if result.mismatch else _cut(model, len(statics), result.words if text else _surest(result.words))

    recordings, labelled, frame_count = [], [], 0
    for audio, text in (part for recording in speech for part in _parts(*recording)):
        samples = resample(*audio, rate)
        recordings.append(_Heard(samples, FrontEnd(card.analysis).features(samples), text))
        labelled.append(label(recordings[-1], None))
        if (frame_count := frame_count + sum(len(frames) for _, frames in labelled[-1])) > MAX_FRAMES:
            break
    for fold in range(min(_FOLDS, len(labelled))):
        others = [pair for number, pair in enumerate(zip(recordings, labelled, strict=True)) if number % _FOLDS != fold]
        if profile := _profile(model, method, others):
            labelled[fold::_FOLDS] = [label(heard, profile) for heard in recordings[fold::_FOLDS]]
    if not (profile := _profile(model, method, list(zip(recordings, labelled, strict=True)))):
        raise InputError("there is no speech to adapt to, or none that matches its text")
    return profile


def _parts(audio: tuple[Floats, int], text: str | None) -> list[Spoken]:
    """Cut up a long recording that has no text, so that no more of it is recognised than a profile holds."""
    samples, rate = audio
    count = 1 if text else len(samples) // (_PART_SECONDS * rate) + 1
    return [((part, rate), text) for part in np.array_split(samples, count)]


def _profile(model: Model, method: Method, recordings: Sequence[tuple[_Heard, Pieces]]) -> bytes | None:
    card, mean = model.card, _own_mean(model, recordings) if normalised_set(model, method) else None
    front_end, phones, statics = model.front_end.for_speaker(mean), [], []
    for heard, pieces in recordings:
        centred = FeatureStream(front_end).centre(heard.statics, last=True)
        phones += [phone for phone, _ in pieces]
        statics += [centred[frames] for _, frames in pieces]
    lengths = np.array([len(frames) for frames in statics], np.int32)
    kept = slice(np.searchsorted(np.cumsum(lengths), MAX_FRAMES, "right"))
    if not any(phones[kept]):
        return None
    header = Header(model=card.name, analysis=card.analysis, phones=card.phones, method=method)
    return Profile(header, np.concatenate(statics[kept]), np.array(phones[kept]), lengths[kept], mean).to_bytes()


def _own_mean(model: Model, recordings: Sequence[tuple[_Heard, Pieces]]) -> Floats | None:
    spoken = sum(len(frames) for _, pieces in recordings for phone, frames in pieces if phone)
    if not model.card.mean or spoken < _LEAST_TO_NORMALISE * model.frame_rate:
        return None
    statics = np.concatenate([heard.statics for heard, pieces in recordings if any(phone for phone, _ in pieces)])
    return speech_mean(statics, model.card.mean.emphasis)


def _surest(words: list[Word]) -> list[Word]:
    """Adapting to a doubtful word would make the same mistake more certain."""
    least = min(_LEAST_CONFIDENCE, max((word.confidence for word in words), default=0))
    return [word for word in words if word.confidence >= least]


def _cut(model: Model, frame_count: int, words: list[Word]) -> Pieces:
    """Return each phone with its frames. Of what lies between, only the edges are kept, as context."""
    card, frames, pieces, done = model.card, np.arange(frame_count, dtype=np.int32), [], 0
    for word in words:
        for phone, name in zip(word.phones, as_word([phone.text for phone in word.phones], card.phones), strict=True):
            start, stop = (round((time + card.lateness) * model.frame_rate) for time in (phone.start, phone.end))
            pause = np.delete(frames[done:start], slice(_PAUSE_KEPT, -_PAUSE_KEPT))
            pieces += [(0, pause), (card.phones.index(name), frames[start:stop])]
            done = stop
    pieces.append((0, frames[done : done + _PAUSE_KEPT]))
    return [(phone, own) for phone, own in pieces if len(own)]
