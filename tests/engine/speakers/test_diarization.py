import numpy as np
import pytest

from hmnet.speakers.diarization import SpeakerTracker, label_recording
from hmnet.speakers.embeddings import SegmentEmbeddings
from hmnet.speakers.encoder import unit_length

VOICES = unit_length(np.random.default_rng(0).standard_normal((8, 160)))


def segments_by(speakers, voices=VOICES, seconds=1.5, clips=3):
    """A segment for each speaker. Each clip is one word, and its embedding is the voice's with noise."""
    random = np.random.default_rng(1)
    starts = seconds * np.arange(clips)
    times = np.stack([starts, starts + seconds], axis=1)
    segments = []
    for speaker in speakers:
        embeddings = unit_length(voices[speaker] + 0.7 * unit_length(random.standard_normal((clips, 160))))
        segments.append(SegmentEmbeddings(times, embeddings, embeddings, np.full(clips, seconds)))
    return segments


def label_stream(segments, count):
    tracker = SpeakerTracker(count)
    return [tracker.label(segment) for segment in segments]


def in_order_of_first_speech(labels):
    numbers = {}
    return [numbers.setdefault(label, len(numbers)) for words in labels for label in set(words)]


@pytest.mark.parametrize("label", [label_recording, label_stream])
def test_each_speaker_keeps_one_label_through_an_hour(label):
    speakers = [0, 1, 2, *[1, 2, 3] * 270, 4, 0]
    assert in_order_of_first_speech(label(segments_by(speakers), None)) == speakers


@pytest.mark.parametrize("label", [label_recording, label_stream])
def test_a_stated_number_is_not_exceeded(label):
    assert set(in_order_of_first_speech(label(segments_by([0, 1, 2, 3] * 3), 3))) == {0, 1, 2}


def test_a_stated_number_tells_similar_voices_apart():
    speakers = [0, 1] * 5
    segments = segments_by(speakers, voices=unit_length(VOICES[2] + 0.45 * VOICES[:2]))
    assert set(in_order_of_first_speech(label_recording(segments, None))) == {0}
    assert in_order_of_first_speech(label_recording(segments, 2)) == speakers


def test_a_stray_sound_does_not_take_the_place_of_a_speaker():
    segments = segments_by([0, 1] * 5) + segments_by([2], seconds=0.8, clips=1)
    assert in_order_of_first_speech(label_recording(segments, 2))[:-1] == [0, 1] * 5


@pytest.mark.parametrize("label", [label_recording, label_stream])
def test_a_second_of_another_sound_is_a_speaker_only_in_a_short_recording(label):
    other = segments_by([1], seconds=1, clips=1)
    assert in_order_of_first_speech(label(segments_by([0] * 2) + other, None))[-1] == 1
    assert in_order_of_first_speech(label(segments_by([0] * 100) + other, None))[-1] == 0
