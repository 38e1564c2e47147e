"""The bundled English model, on synthesised speech."""

import re
from pathlib import Path

import numpy as np
import pytest
import soundfile

import hmnet
from hmnet_training.corpus.sources import read_source
from hmnet_training.evaluation.evaluate import evaluate
from synthetic import RATE, THANKS, say

SPEECH = Path(__file__).parents[1] / "english_speech"
PRICE = SPEECH / "price.opus"
PRICE_TEXT = "The room costs $250. Do you have a credit card?"
NAME = SPEECH / "name.opus"  # Please send the report to Zorvanix today.
ORDER = SPEECH / "order.opus"  # Set the temperature to twenty three degrees.


@pytest.fixture(scope="module")
def both():
    return hmnet.load("ja-en-neural")


def samples_of(path):
    return soundfile.read(path, dtype="int16")[0]


def test_text_has_capitals_digits_and_marks(both):
    assert re.fullmatch(r"The room [a-z]+ \$250[a-z ]*\. Do you [a-z ]+ credit card\?", both.recognize(PRICE).text)


def test_a_streams_stable_text_only_grows(both):
    samples = samples_of(PRICE)
    stream = both.stream(sample_rate=RATE)
    events = [event for start in range(0, len(samples), 1600) for event in stream.feed(samples[start : start + 1600])]
    events += stream.finish()
    stable = longest = ""
    for event in events:
        if isinstance(event, hmnet.Partial):
            assert event.stable.startswith(stable)
            stable = event.stable
            longest = max(longest, stable, key=len)
        elif isinstance(event, hmnet.Final):
            assert event.segment.text.startswith(stable)
            stable = ""
    assert "$250" in longest


def test_a_space_parts_english_from_japanese(both):
    samples = np.concatenate([say(THANKS), np.zeros(RATE, np.int16), samples_of(ORDER)])
    result = both.recognize(samples, sample_rate=RATE)
    assert [segment.language for segment in result.segments] == ["ja", "en"]
    assert result.text == " ".join(segment.text for segment in result.segments)


@pytest.mark.parametrize("line", ["Zorvanix", "Zorvanix,zor van icks", "Zorvanix,Z AO R V AE N IH K S"])
def test_an_added_word_is_heard(both, line):
    assert "Zorvanix" in both.recognize(NAME, words=[line, "月見荘,ツキミソウ"]).text


def test_a_grammar_keeps_its_own_writing(both):
    grammar = "#JSGF V1.0; grammar heat; public <order> = Set the temperature to (13 | 20 | 23 | 30) degrees;"
    assert both.recognize(ORDER, grammar=grammar).text == "Set the temperature to 23 degrees"


def test_written_text_is_aligned_with_its_phones(both):
    result = both.align(PRICE, PRICE_TEXT, phone_labels="ipa")
    assert not result.mismatch
    assert [word.text for word in result.words][2:5] == ["costs", "$250", "Do"]
    assert [phone.text for phone in result.words[1].phones] == ["ɹ", "u", "m"]
    assert both.align(NAME, PRICE_TEXT).mismatch


def test_an_english_manifest_is_scored_by_word(both, tmp_path):
    (tmp_path / "test.tsv").write_text(f"audio\ttext\n{ORDER}\tSET THE TEMPERATURE TO TWENTY THREE DEGREES\n")
    evaluation = evaluate(both, read_source(tmp_path / "test.tsv"))
    assert (evaluation.scored_by, evaluation.errors.units) == ("word", 7)
    assert evaluation.errors.total <= 1
