import numpy as np
import pytest

from hmnet_training.evaluation.scoring import count_errors
from synthetic import HOTEL, RATE, THANKS, plain, say
from tones import TONES, by_telephone


def speech(text):
    return say(text) / 32768


@pytest.mark.parametrize("name", TONES)
def test_a_tone_on_a_noisy_line_gives_no_words(recognizer, name):
    assert recognizer.recognize(by_telephone(np.pad(0.3 * TONES[name], RATE // 4))).segments == []


def test_speech_between_tones_keeps_its_words(recognizer):
    call = [0.5 * TONES["ring-back, Japan"], speech(THANKS), 0.3 * TONES["keys"], speech(HOTEL)]
    assert plain(recognizer.recognize(np.concatenate(call), sample_rate=RATE).text) == THANKS + HOTEL


def test_speech_over_a_tone_keeps_its_words(neural):
    samples = speech(THANKS) + 0.02 * np.resize(TONES["dial tone, America"], len(speech(THANKS)))
    assert plain(neural.recognize(samples, sample_rate=RATE).text) == THANKS


def test_the_mask_adds_no_error_to_speech_over_a_tone(recognizer, monkeypatch):
    samples = speech(THANKS) + 0.02 * np.resize(TONES["dial tone, America"], len(speech(THANKS)))

    def errors():
        return count_errors(THANKS, plain(recognizer.recognize(samples, sample_rate=RATE).text)).total

    with_mask = errors()
    monkeypatch.setattr("hmnet.pipeline.tone_mask.ToneMask.apply", lambda self, scores: scores)
    assert with_mask <= errors()


@pytest.mark.parametrize("seed", range(2))
def test_a_stream_gives_the_files_result_in_any_pieces_and_no_partial_for_a_tone(recognizer, seed):
    beeps = 0.3 * TONES["beeps"]
    call = np.concatenate([beeps, speech(THANKS), 0.3 * TONES["fast keys"]])
    cuts = np.sort(np.random.default_rng(seed).integers(0, len(call), 60))
    stream = recognizer.stream()
    events = [event for piece in np.split(call, cuts) for event in stream.feed(piece)] + stream.finish()
    finals = [event.segment for event in events if event.type == "final"]
    assert finals == recognizer.recognize(call, sample_rate=RATE).segments
    assert [plain(segment.text) for segment in finals] == [THANKS]
    assert min(event.end for event in events if event.type == "partial") > len(beeps) / RATE
