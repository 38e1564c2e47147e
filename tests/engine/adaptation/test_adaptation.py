from dataclasses import replace

import numpy as np
import pytest

from fit import fit
from hmnet import InputError, Recognizer
from hmnet.acoustic.gmm.gaussian import GaussianScorer
from hmnet.pipeline import enrolment
from synthetic import HOTEL, RATE, THANKS, WEATHER, say

TEXTS = [HOTEL, THANKS, "駅までの道を教えてください", "会議は午後から始まります"]


def gain(recognizer, profile):
    """In nats per frame, on a sentence that the profile was not made from."""
    return fit(recognizer, say(WEATHER), WEATHER, profile) - fit(recognizer, say(WEATHER), WEATHER)


@pytest.fixture(scope="module")
def profile(gaussian):
    return gaussian.adapt([(say(text), text) for text in TEXTS], sample_rate=RATE)


@pytest.mark.parametrize("method", ["all", "fmllr", "map-vfs"])
@pytest.mark.parametrize("transcribed", [True, False])
def test_a_profile_fits_the_speakers_other_sentences_better(gaussian, method, transcribed):
    profile = gaussian.adapt(
        [(say(text), text if transcribed else None) for text in TEXTS], sample_rate=RATE, method=method
    )
    assert gain(gaussian, profile) > 0.1


def test_one_word_is_enough_to_choose_among_the_voice_sets(gaussian):
    profile = gaussian.adapt([(say("予約"), "予約")], sample_rate=RATE, method="speaker-mixture")
    assert gain(gaussian, profile) > 0.1


def test_a_profile_is_refitted_to_a_retrained_model(gaussian, profile):
    pooled = gaussian.model.scorer.voice_sets[0]
    retrained = Recognizer(
        replace(gaussian.model, scorer=GaussianScorer((replace(pooled, means=pooled.means * 0.9 + 0.2),) * 3))
    )
    assert gain(retrained, profile) > 0.1


def test_a_profile_for_another_model_is_refused(neural, profile):
    with pytest.raises(InputError, match="made for the model ja-hmnet"):
        neural.stream(profile=profile)
    with pytest.raises(InputError, match="Gaussian models"):
        neural.adapt([(say(HOTEL), HOTEL)], sample_rate=RATE)


def test_a_damaged_profile_is_refused(gaussian, profile):
    for damaged in (b"", profile[:-9], profile.replace(b"statics", b"statiks"), profile[:-400] + b"\xff" * 400):
        with pytest.raises(InputError, match="damaged"):
            gaussian.stream(profile=damaged)


def test_speech_that_matches_no_text_makes_no_profile(gaussian):
    with pytest.raises(InputError, match="no speech"):
        gaussian.adapt([(say(HOTEL), "スキーに行く準備をしています")], sample_rate=RATE)


def test_a_grammar_works_where_only_one_voice_set_is_scored(gaussian, profile):
    for options in ({"profile": profile}, {"effort": "fastest"}):
        assert gaussian.recognize(say(HOTEL), sample_rate=RATE, grammar=[HOTEL, THANKS], **options).text == HOTEL


@pytest.fixture
def alignments(monkeypatch):
    """The number of samples and the profile of each alignment that enrolment makes."""
    calls = []
    align = enrolment._align

    def recorded(model, utterance, profile):
        calls.append((len(utterance.samples), profile))
        return align(model, utterance, profile)

    monkeypatch.setattr(enrolment, "_align", recorded)
    return calls


def test_no_recording_is_labelled_with_its_own_profile(gaussian, alignments):
    of_the_second = gaussian.adapt([(say(THANKS), None)], sample_rate=RATE)
    gaussian.adapt([(say(HOTEL), None), (say(THANKS), None)], sample_rate=RATE)
    assert [profile for _, profile in alignments[:4]] == [None, None, None, of_the_second]


def test_no_more_of_a_long_recording_is_recognised_than_a_profile_holds(gaussian, alignments, monkeypatch):
    monkeypatch.setattr(enrolment, "MAX_FRAMES", 500)
    gaussian.adapt([(np.resize(say(HOTEL), 300 * RATE), None)], sample_rate=RATE)
    assert 5 * RATE < sum(length for length, _ in alignments) < 60 * RATE
