import subprocess
import sys

import numpy as np
import pytest
import soxr

from hmnet import Final, InputError, Partial, Revision
from hmnet.options import Options
from hmnet.pipeline.finished import FinishedSegment
from hmnet.pipeline.segment_stream import SegmentStream
from hmnet.pipeline.stages.chain import final_results
from hmnet.pipeline.stages.speakers import RecordingSpeakers, StreamSpeakers
from synthetic import HOTEL, RATE, THANKS, WEATHER, dialogue, encode, plain, say, say_low, talk

TURNS = [("1", HOTEL), ("2", THANKS), ("1", WEATHER)]


def turns(segments):
    return [(segment.speaker, plain(segment.text)) for segment in segments]


def streamed(recognizer, samples, size=3200, **options):
    stream = recognizer.stream(**options)
    pieces = [samples[start : start + size].tobytes() for start in range(0, len(samples), size)]
    return [event for piece in pieces for event in stream.feed(piece)] + stream.finish()


def segments_of(events, kind=Final):
    return [event.segment for event in events if isinstance(event, kind)]


@pytest.mark.parametrize("speakers", ["auto", 2])
def test_a_segment_splits_where_the_speaker_changes(recognizer, speakers):
    samples, _ = dialogue()
    assert len(recognizer.recognize(samples, sample_rate=RATE).segments) == 1
    result = recognizer.recognize(samples, sample_rate=RATE, speakers=speakers)
    assert turns(result.segments) == TURNS
    assert [segment.id for segment in result.segments] == [0, 1, 2]
    assert all(word.speaker == segment.speaker for segment in result.segments for word in segment.words)
    assert result.segments[0].text.endswith("。")


def test_speakers_are_found_at_another_sample_rate(gaussian):
    samples = soxr.resample(dialogue()[0], RATE, 44100)
    assert turns(gaussian.recognize(samples, sample_rate=44100, speakers="auto").segments) == TURNS


def test_one_voice_is_one_speaker_however_loud(gaussian):
    samples = np.concatenate([talk(HOTEL), talk(THANKS) // 10, talk(WEATHER)])
    result = gaussian.recognize(samples, sample_rate=RATE, speakers="auto")
    assert [segment.speaker for segment in result.segments] == ["1", "1", "1"]


def test_a_number_is_never_exceeded(gaussian):
    samples, _ = dialogue(pause=1.5)
    from_file = gaussian.recognize(samples, sample_rate=RATE, speakers=1).segments
    from_stream = segments_of(streamed(gaussian, samples, speakers=1))
    assert {segment.speaker for segment in from_file + from_stream} == {"1"}


@pytest.mark.parametrize("speakers", ["auto", 3, "channels"])
def test_silence_has_no_speakers(gaussian, speakers):
    assert gaussian.recognize(np.zeros(RATE, np.int16), sample_rate=RATE, speakers=speakers).segments == []


@pytest.mark.parametrize("options", [{"n_best": 2}, {"lattice": True}, {"grammar": [HOTEL + THANKS + WEATHER]}])
def test_what_describes_a_whole_segment_keeps_it_whole(gaussian, options):
    [segment] = gaussian.recognize(dialogue()[0], sample_rate=RATE, speakers="auto", **options).segments
    assert segment.speaker == "1"


def test_speech_that_a_grammar_rejects_has_a_speaker(gaussian):
    samples = np.concatenate([talk(HOTEL), say_low(THANKS), np.zeros(2 * RATE, np.int16), say(WEATHER)])
    segments = gaussian.recognize(samples, sample_rate=RATE, speakers="auto", grammar=[HOTEL]).segments
    assert [(segment.speaker, segment.rejected) for segment in segments] == [("1", False), ("2", True), ("1", True)]


def test_speech_in_another_language_is_divided_into_turns(gaussian):
    samples, times = dialogue(reply=THANKS + WEATHER)
    stream = SegmentStream(gaussian.model, Options(), RATE, keep_audio=True)
    [heard] = [output for output in stream.feed(samples) + stream.flush() if isinstance(output, FinishedSegment)]
    rejected = heard.in_other_language()
    in_file = RecordingSpeakers(rejected.task)
    in_file.add(rejected, rejected.result)
    for segments in (in_file.finish(), final_results(StreamSpeakers(Options()).finished(rejected))):
        assert turns(segments) == [("1", ""), ("2", ""), ("1", "")]
        assert all(segment.rejected and segment.language == "und" for segment in segments)
        np.testing.assert_allclose([(segment.start, segment.end) for segment in segments], times, atol=0.4)


def test_a_stream_gives_a_final_and_a_revision_for_each_turn(gaussian, neural):
    samples = np.concatenate([dialogue()[0], np.zeros(2 * RATE, np.int16), say(THANKS)])
    events = streamed(gaussian, samples, speakers="auto", revise_with=neural)
    for kind in (Final, Revision):
        assert turns(segments_of(events, kind)) == [*TURNS, ("1", THANKS)]
        assert [segment.id for segment in segments_of(events, kind)] == [0, 1, 2, 3]
    assert {event.id for event in events if isinstance(event, Partial)} == {0, 3}


def test_chunking_changes_no_speaker(gaussian):
    samples, _ = dialogue()
    assert streamed(gaussian, samples, 777, speakers="auto") == streamed(gaussian, samples, 10**9, speakers="auto")


def test_channels_are_recognised_apart_and_merged_in_time_order(gaussian):
    call = np.zeros((10 * RATE, 2), np.int16)
    for channel, start, text in ((1, 0, HOTEL), (0, 1, THANKS), (1, 6, WEATHER)):
        call[start * RATE :, channel][: len(say(text))] = say(text)
    result = gaussian.recognize(encode(call), speakers="channels")
    [left], [right, later] = (gaussian.recognize(encode(call), channel=channel).segments for channel in (0, 1))
    expected = [("2", right.text), ("1", left.text), ("2", later.text)]
    assert [(segment.speaker, segment.text) for segment in result.segments] == expected
    assert [segment.id for segment in result.segments] == [0, 1, 2]
    assert (result.text, result.duration) == (right.text + left.text + later.text, 10)


@pytest.mark.parametrize("speakers", [0, 101, 1.5, True, "many"])
def test_a_bad_value_is_explained(gaussian, speakers):
    with pytest.raises(InputError, match="auto, channels, or a number"):
        gaussian.stream(speakers=speakers)


def test_what_a_stream_cannot_do_is_refused(gaussian):
    with pytest.raises(InputError, match="one channel"):
        gaussian.stream(speakers="channels")
    with pytest.raises(InputError, match="keeps the setting of speakers"):
        gaussian.stream().configure(speakers="auto")


def test_nothing_is_imported_unless_speakers_are_asked_for():
    program = "import sys, hmnet.recognizer; assert 'hmnet.speakers' not in sys.modules"
    subprocess.run([sys.executable, "-c", program], check=True)
