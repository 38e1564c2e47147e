import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from hmnet import Done, Final, InputError, Partial, Revision
from hmnet.acoustic.neural.scorer import NetworkStream
from hmnet.acoustic.scorer import NO_SCORES
from hmnet_training.corpus.noise import background
from synthetic import HOTEL, RATE, THANKS, WEATHER, plain, say, talk


def run(recognizer, samples, size=3200, **options):
    stream, data = recognizer.stream(**options), samples.tobytes()
    return [
        event for start in range(0, len(data), size) for event in stream.feed(data[start : start + size])
    ] + stream.finish()


def finals(events):
    return [event.segment for event in events if isinstance(event, Final)]


def test_speech_is_recognised_with_readings_times_and_confidence(recognizer):
    result = recognizer.recognize(talk(HOTEL, THANKS), sample_rate=RATE, n_best=3)
    assert [plain(segment.text) for segment in result.segments] == [HOTEL, THANKS]
    assert result.text.endswith("ました。")
    booking = next(word for word in result.words if word.text == "予約")
    assert (booking.reading, [phone.text for phone in booking.phones]) == ("ヨヤク", ["j", "o", "j", "a", "k", "u"])
    times = [time for word in result.words for phone in word.phones for time in (phone.start, phone.end)]
    assert [0, *times, result.duration] == sorted([0, *times, result.duration])
    assert all(0 < word.confidence <= 1 for word in result.words)
    assert all(rival.text != segment.text for segment in result.segments for rival in segment.alternatives)


@pytest.mark.parametrize(("labels", "phones"), [("atr", "n a r i m a sh i t a"), ("ipa", "n a ɾ i m a ɕ i t a")])
def test_phones_can_be_recognised(recognizer, labels, phones):
    assert phones in recognizer.recognize(say(WEATHER), sample_rate=RATE, unit="phones", phone_labels=labels).text


def test_the_voice_sets_compete_unless_one_is_chosen(gaussian, neural):
    assert gaussian.recognize(say(HOTEL), sample_rate=RATE).segments[0].voice == "female"
    assert gaussian.recognize(say(HOTEL), sample_rate=RATE, voice="male").segments[0].voice == "male"
    with pytest.raises(InputError, match="no male voice set"):
        neural.stream(voice="male")


@pytest.mark.parametrize("effort", ["careful", "fast", "fastest"])
def test_every_effort_recognises_clear_speech(recognizer, effort):
    assert plain(recognizer.recognize(say(HOTEL), sample_rate=RATE, effort=effort).text) == HOTEL


def test_the_least_effort_scores_only_the_pooled_voice_set(gaussian):
    assert gaussian.recognize(say(HOTEL), sample_rate=RATE, effort="fastest").segments[0].voice == "pooled"


def test_words_heard_in_nonsense_have_less_confidence(recognizer):
    clear, nonsense = (
        recognizer.recognize(say(text), sample_rate=RATE).segments[0] for text in (HOTEL, "ぬへもぽりゅげざみょけぷ")
    )
    assert nonsense.confidence < clear.confidence - 0.2


@pytest.mark.parametrize("size", [77, 4001])
def test_chunking_changes_no_event(recognizer, size):
    samples = talk(HOTEL, WEATHER)
    events = run(recognizer, samples, size)
    assert finals(events) == recognizer.recognize(samples, sample_rate=RATE).segments
    assert events == run(recognizer, samples, 10**9)


def test_threads_can_share_a_recognizer(recognizer):
    recordings = [say(text) for text in (HOTEL, THANKS, WEATHER)] * 2
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda samples: recognizer.recognize(samples, sample_rate=RATE), recordings))
    assert together == [recognizer.recognize(samples, sample_rate=RATE) for samples in recordings]


def test_provisional_scores_bring_words_and_the_end_of_speech_sooner_and_change_no_word(neural, monkeypatch):
    def listen():
        stream, samples = neural.stream(endpoint_silence=0.9), talk(HOTEL, THANKS, pause=2)
        timed = [(n, event) for n in range(0, len(samples), 800) for event in stream.feed(samples[n : n + 800])]
        word = next(n for n, event in timed if isinstance(event, Partial) and "予約" in event.text)
        return word, *next((n, event.segment.text) for n, event in timed if isinstance(event, Final))

    word, end, text = listen()
    monkeypatch.setattr(
        NetworkStream, "provisional_scores", property(lambda _: NO_SCORES, lambda *_: None), raising=False
    )
    later_word, later_end, same_text = listen()
    assert (word < later_word, end < later_end, text) == (True, True, same_text)


def test_partials_do_not_wait_for_the_packet_after_their_chunk(neural):
    stream, samples, chunk = neural.stream(), say(HOTEL), neural.model.scorer.block * 160
    ends = [n + 1600 for n in range(0, len(samples), 1600) if stream.feed(samples[n : n + 1600])]
    assert {end % chunk for end in ends} == {0}


def test_the_stable_prefix_only_grows_and_starts_the_final(recognizer):
    events, stable = run(recognizer, talk("それは2015年のことだったと思います", WEATHER)), {}
    for event in events:
        if isinstance(event, Partial):
            assert event.text.startswith(event.stable)
            assert event.stable.startswith(stable.get(event.id, ""))
            stable[event.id] = event.stable
    assert [segment.id for segment in finals(events)] == list(stable) == [0, 1]
    assert all(stable[segment.id] and segment.text.startswith(stable[segment.id]) for segment in finals(events))
    assert "2015年" in finals(events)[0].text
    assert isinstance(events[-1], Done)


def test_flush_ends_a_segment_and_time_goes_on(recognizer):
    stream = recognizer.stream()
    [first] = finals(stream.feed(say(HOTEL)) + stream.flush())
    stream.configure(unit="phones")
    [second] = finals(stream.feed(say(WEATHER)) + stream.finish())
    assert plain(first.text) == HOTEL
    assert "n a r i m a sh i t a" in second.text
    assert second.start > len(say(HOTEL)) / RATE
    with pytest.raises(InputError, match="finished"):
        stream.feed(say(HOTEL))


def test_no_segment_outlasts_the_limit(recognizer):
    segments = recognizer.recognize(
        talk(*[THANKS] * 6, pause=0), sample_rate=RATE, endpoint_silence=3, max_segment=5
    ).segments
    assert len(segments) > 2
    assert max(segment.end - segment.start for segment in segments) <= 5


def test_fillers_are_marked_and_left_out_of_the_text(neural):
    result = neural.recognize(say("えーとですね、明日にします"), sample_rate=RATE)
    assert plain(result.text) == "ですね明日にします"
    assert result.words[0].filler


@pytest.mark.parametrize("kind", ["hiss", "hum"])
def test_noise_gives_no_words(neural, kind):
    hum = np.sin(2 * np.pi * 50 * np.arange(20 * RATE) / RATE) ** 3
    noise = hum if kind == "hum" else background(20 * RATE, np.random.default_rng(0))
    assert neural.recognize(0.05 * noise, sample_rate=RATE).words == []


def test_a_second_model_revises_each_segment(gaussian, neural):
    events = run(gaussian, talk(HOTEL, THANKS), revise_with=neural)
    revised = [event.segment for event in events if isinstance(event, Revision)]
    assert [(segment.id, plain(segment.text)) for segment in revised] == [(0, HOTEL), (1, THANKS)]
    assert [segment.start for segment in revised] == pytest.approx(
        [segment.start for segment in finals(events)], abs=0.1
    )


def test_memory_stays_flat_and_times_do_not_drift(gaussian):
    stream, turn = gaussian.stream(sample_rate=RATE), talk(THANKS)
    first = finals(stream.feed(turn) + stream.feed(turn))[0]
    tracemalloc.start()
    try:
        for _ in range(100):
            [last] = finals(stream.feed(turn))
        assert tracemalloc.get_traced_memory()[0] < 1_500_000
    finally:
        tracemalloc.stop()
    assert last.end == pytest.approx(first.end + 101 * len(turn) / RATE, abs=0.1)


def test_a_pause_ends_a_complete_sentence_but_not_one_that_stops_at_a_particle(neural):
    def without_silence(samples):
        loud = np.flatnonzero(np.abs(samples) > 200)
        return samples[loud[0] : loud[-1]]

    def texts(*parts, pause, **options):
        gap = np.zeros(round(pause * RATE), np.int16)
        first, second = (without_silence(say(part)) for part in parts)
        speech = np.concatenate([gap, first, gap, second, gap])
        return [plain(segment.text) for segment in neural.recognize(speech, sample_rate=RATE, **options).segments]

    assert texts(THANKS, HOTEL, pause=0.8) == [THANKS, HOTEL]
    assert texts(THANKS, HOTEL, pause=0.8, endpoint_silence=0.9) == [THANKS + HOTEL]
    assert len(texts("それで私は", "資料を送ります", pause=1.2)) == 1
    assert len(texts("それで私は", "資料を送ります", pause=1.2, endpoint_silence=0.7)) == 2
