from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from threading import Event

import numpy as np
import pytest
import soxr

import hmnet
from hmnet.audio.files import Recording
from hmnet.options import Options
from hmnet.pipeline.recordings import recording_events
from hmnet.pipeline.task import Task
from hmnet.results import Final, Partial, Revision
from hmnet_client import Client
from serving import Server
from synthetic import HOTEL, RATE, THANKS, WEATHER, plain, say, talk
from tiny_whisper import write_two_pass_model


@pytest.fixture(scope="module")
def two_pass(tmp_path_factory):
    return hmnet.load(write_two_pass_model(tmp_path_factory.mktemp("models")))


def recognize(recognizer, samples, **options):
    return recognizer.recognize(samples, sample_rate=RATE, **options)


def segments_of(events, kind=Final):
    return [event.segment for event in events if isinstance(event, kind)]


def test_files_and_streams_give_the_same_segments(two_pass):
    samples = soxr.resample(talk(HOTEL, THANKS, WEATHER), RATE, 22050)
    alone = two_pass.recognize(samples, sample_rate=22050, jobs=1).segments
    readings = ["".join(word.reading for word in segment.words) for segment in alone]
    assert readings == [
        "コノホテルノヨヤクヲオネガイシマス",
        "ドウモアリガトウゴザイマシタ",
        "イイテンキニナリマシタネ",
    ]
    assert two_pass.recognize(samples, sample_rate=22050, jobs=2).segments == alone
    stream = two_pass.stream(22050)
    events = [event for piece in np.array_split(samples, 37) for event in stream.feed(piece)] + stream.finish()
    assert segments_of(events) == alone
    partials = [event for event in events if isinstance(event, Partial)]
    assert partials
    assert not any(partial.stable for partial in partials)


def test_a_server_gives_what_the_engine_does(two_pass, tmp_path):
    write_two_pass_model(tmp_path / "models")
    samples = talk(HOTEL, THANKS)
    expected = recognize(two_pass, samples).segments
    with Server(tmp_path, default_model="two-pass") as server, Client(server.url) as client:
        assert recognize(client, samples).segments == expected
        stream = client.stream(RATE)
        assert segments_of(stream.feed(samples) + stream.finish()) == expected


def test_a_busy_pool_does_not_hold_a_recording_up(two_pass, decoder_says):
    decoder_says(HOTEL)
    released = Event()
    recording = Recording(RATE, iter([talk(HOTEL, HOTEL)]))
    with ThreadPoolExecutor(1) as pool:
        pool.submit(released.wait, 60)
        slices = list(recording_events(Task(two_pass.model, Options()), recording, 2, pool))
        released.set()
    assert [segment.id for events in slices for segment in segments_of(events)] == [0, 1]


def test_the_decoders_words_get_readings_phones_and_times(two_pass, neural, decoder_says):
    decoder_says("このホテルの予約を御願いします。")
    [segment] = recognize(two_pass, say(HOTEL), n_best=3, lattice=True).segments
    [first] = recognize(neural, say(HOTEL), lattice=True).segments
    assert plain(segment.text) == "このホテルの予約を御願いします"
    assert "".join(word.reading for word in segment.words) == "".join(word.reading for word in first.words)
    assert (segment.start, segment.end) == pytest.approx((first.start, first.end), abs=0.05)
    phones = [phone for word in segment.words for phone in word.phones]
    assert all(before.start < before.end <= after.start for before, after in pairwise(phones))
    assert all(0 < word.confidence <= 1 for word in segment.words)
    assert plain(segment.alternatives[0].text) == HOTEL
    assert segment.lattice == first.lattice


@pytest.mark.parametrize(
    "text",
    [
        "",
        HOTEL,
        "ご視聴ありがとうございました",
        HOTEL + WEATHER * 4,
        HOTEL + "チャンネル登録をお願いします" + WEATHER,
        "ـ ᚠ",
    ],
)
def test_text_that_the_sound_does_not_support_gives_way_to_the_first_pass(two_pass, decoder_says, text):
    decoder_says(text)
    assert plain(recognize(two_pass, talk(HOTEL, WEATHER, pause=0.2), endpoint_silence=5).text) == HOTEL + WEATHER


def test_a_clause_that_the_decoder_leaves_out_is_heard_again_alone(two_pass, decoder_says):
    heard = decoder_says(HOTEL, "良い天気になりましたね")
    result = recognize(two_pass, talk(HOTEL, WEATHER, pause=0.2), endpoint_silence=5)
    assert plain(result.text) == HOTEL + "良い天気になりましたね"
    assert heard[1] < len(say(WEATHER)) + RATE < heard[0]


def test_the_ngram_settles_a_homophone_that_the_decoder_doubts(two_pass, decoder_says):
    decoder_says("いい転記になりましたね", log_odds=1)
    assert plain(recognize(two_pass, say(WEATHER)).text) == WEATHER


def test_added_words_are_kept(two_pass, decoder_says):
    decoder_says("田中さんをお願いします")
    assert "多那珂" in recognize(two_pass, say("田中さんをお願いします"), words="多那珂\tたなか\t10").text


@pytest.mark.parametrize("options", [{"effort": "fast"}, {"unit": "phones"}, {"grammar": HOTEL}])
def test_some_options_use_the_first_pass_alone(two_pass, neural, decoder_says, options):
    heard = decoder_says(THANKS)
    assert recognize(two_pass, say(HOTEL), **options).segments == recognize(neural, say(HOTEL), **options).segments
    assert not heard


def test_the_decoder_hears_only_speech(two_pass, decoder_says):
    heard = decoder_says(HOTEL)
    silence = np.zeros(4 * RATE, np.float32)
    assert recognize(two_pass, silence).text == ""
    assert not heard
    recognize(two_pass, np.concatenate([silence, say(HOTEL), silence]))
    assert sum(heard) < len(say(HOTEL)) + RATE


def test_it_revises_another_models_finals(two_pass, gaussian, decoder_says):
    decoder_says("このホテルの予約を御願いします")
    stream = gaussian.stream(RATE, revise_with=two_pass)
    [revised] = segments_of(stream.feed(say(HOTEL)) + stream.finish(), Revision)
    assert "御願い" in revised.text
