"""From a speaker's recordings to a profile."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from hmnet._util.arrays import Floats, Ints
from hmnet.adaptation.fitting import check_method, normalised_set
from hmnet.adaptation.profile import MAX_FRAMES, Header, Profile
from hmnet.audio.files import Recording
from hmnet.audio.pcm import resample
from hmnet.errors import InputError
from hmnet.frontend.features import FeatureStream, FrontEnd
from hmnet.frontend.mean import speech_mean
from hmnet.lm.word_ends import as_word
from hmnet.model.model import Model
from hmnet.options import Method, Options
from hmnet.pipeline.alignment import Aligner
from hmnet.pipeline.recordings import recognize_recording
from hmnet.results import Word

_FOLDS = 3
_PART_SECONDS = 40
_LEAST_CONFIDENCE = 0.7
_LENIENCY = 1.5  # a voice that needs a profile fits even its own text worse than usual
_PAUSE = 0  # its number in every phone set
_PAUSE_FRAMES_KEPT = 8  # on each side of speech
_LEAST_TO_NORMALISE = 8  # seconds of speech; with less, fMLLR cannot reach the normalised Gaussians


class SpeakerRecording(NamedTuple):
    """One recording of the speaker, with its text if that is known."""

    samples: Floats
    sample_rate: int
    text: str | None


class _AlignedPhone(NamedTuple):
    """A phone of the model, and the numbers of its frames."""

    phone: int
    frames: Ints


@dataclass
class _Utterance:
    """A recording at the model's sample rate, and its latest alignment."""

    samples: Floats
    statics: Floats  # (frames, coefficients), with their mean still in
    text: str | None
    alignment: list[_AlignedPhone] = field(default_factory=list)

    @property
    def speech_frames(self) -> int:
        return sum(len(frames) for phone, frames in self.alignment if phone != _PAUSE)


def enrol(model: Model, recordings: Sequence[SpeakerRecording], method: Method) -> bytes:
    """Recordings that do not match their text are left out; so is speech beyond the first five minutes.

    Each recording is aligned again with a profile of the others. Its own would only confirm its mistakes.
    """
    check_method(model.card, method)
    utterances = _first_alignments(model, recordings)
    for fold in range(min(_FOLDS, len(utterances))):
        others = [utterance for number, utterance in enumerate(utterances) if number % _FOLDS != fold]
        if profile := _profile(model, method, others):
            for utterance in utterances[fold::_FOLDS]:
                utterance.alignment = _align(model, utterance, profile)
    profile = _profile(model, method, utterances)
    if profile is None:
        raise InputError("there is no speech to adapt to, or none that matches its text")
    return profile


def _first_alignments(model: Model, recordings: Sequence[SpeakerRecording]) -> list[_Utterance]:
    """Align recordings without a profile, until there are as many frames as a profile holds."""
    feature_config = model.card.analysis
    utterances = []
    frame_count = 0
    for part in _parts(recordings):
        samples = resample(part.samples, part.sample_rate, feature_config.sample_rate)
        utterance = _Utterance(samples, FrontEnd(feature_config).features(samples), part.text)
        utterance.alignment = _align(model, utterance, None)
        utterances.append(utterance)
        frame_count += sum(len(frames) for _, frames in utterance.alignment)
        if frame_count > MAX_FRAMES:
            break
    return utterances


def _parts(recordings: Sequence[SpeakerRecording]) -> Iterator[SpeakerRecording]:
    """Cut up a long recording that has no text, so that no more of it is recognised than a profile holds."""
    for samples, sample_rate, text in recordings:
        count = 1 if text else len(samples) // (_PART_SECONDS * sample_rate) + 1
        for part in np.array_split(samples, count):
            yield SpeakerRecording(part, sample_rate, text)


def _align(model: Model, utterance: _Utterance, profile: bytes | None) -> list[_AlignedPhone]:
    recording = Recording(model.card.analysis.sample_rate, iter([utterance.samples]))
    options = Options(profile=profile)
    if utterance.text:
        result = Aligner(model, utterance.text, "text", options, leniency=_LENIENCY).align(recording)
        if result.mismatch:
            return []
        words = result.words
    else:
        words = _surest(recognize_recording(model, recording, options).words)
    return _phone_frames(model, len(utterance.statics), words)


def _surest(words: list[Word]) -> list[Word]:
    """Adapting to a doubtful word would make the same mistake more certain."""
    best = max((word.confidence for word in words), default=0)
    return [word for word in words if word.confidence >= min(_LEAST_CONFIDENCE, best)]


def _phone_frames(model: Model, frame_count: int, words: list[Word]) -> list[_AlignedPhone]:
    """Return each phone with its frames. Of what lies between, only the edges are kept, as context."""
    card = model.card
    frames = np.arange(frame_count, dtype=np.int32)

    def frame_at(time: float) -> int:
        return round((time + card.boundary_delay) * model.frame_rate)

    alignment = []
    previous_end = 0
    for word in words:
        names = as_word([phone.text for phone in word.phones], card.phones)
        for phone, name in zip(word.phones, names, strict=True):
            start = frame_at(phone.start)
            end = frame_at(phone.end)
            pause = np.delete(frames[previous_end:start], slice(_PAUSE_FRAMES_KEPT, -_PAUSE_FRAMES_KEPT))
            alignment.append(_AlignedPhone(_PAUSE, pause))
            alignment.append(_AlignedPhone(card.phones.index(name), frames[start:end]))
            previous_end = end
    alignment.append(_AlignedPhone(_PAUSE, frames[previous_end : previous_end + _PAUSE_FRAMES_KEPT]))
    return [aligned for aligned in alignment if len(aligned.frames)]


def _profile(model: Model, method: Method, utterances: Sequence[_Utterance]) -> bytes | None:
    """Return None if the alignments hold no speech."""
    card = model.card
    mean = _speaker_mean(model, utterances) if normalised_set(model, method) else None
    front_end = model.front_end.for_speaker(mean)
    phones = []
    statics = []
    for utterance in utterances:
        centred = FeatureStream(front_end).centre(utterance.statics, last=True)
        for phone, frames in utterance.alignment:
            phones.append(phone)
            statics.append(centred[frames])

    lengths = np.array([len(frames) for frames in statics], np.int32)
    kept = slice(np.searchsorted(np.cumsum(lengths), MAX_FRAMES, "right"))
    if all(phone == _PAUSE for phone in phones[kept]):
        return None
    header = Header(model=card.name, analysis=card.analysis, phones=card.phones, method=method)
    return Profile(header, np.concatenate(statics[kept]), np.array(phones[kept]), lengths[kept], mean).to_bytes()


def _speaker_mean(model: Model, utterances: Sequence[_Utterance]) -> Floats | None:
    speech_frames = sum(utterance.speech_frames for utterance in utterances)
    if not model.card.mean or speech_frames < _LEAST_TO_NORMALISE * model.frame_rate:
        return None
    statics = np.concatenate([utterance.statics for utterance in utterances if utterance.speech_frames])
    return speech_mean(statics, model.card.mean.emphasis)
