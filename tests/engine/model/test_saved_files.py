"""Models and profiles of format version 1, as commit 2dcb8fb saved them. Never make the archive again with later code.

Its models were trained on twenty sentences in Open JTalk's voice, and each has a profile if it can adapt. The hybrid
has a PLP front-end. A profile holds only features and phones, so ja-hmnet's does not depend on that model's words.
"""

import tarfile
from pathlib import Path

import numpy as np
import pytest

import hmnet
from fit import fit
from synthetic import RATE, WEATHER, plain, say

SENTENCE = "名古屋の天気を教えて"


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    with tarfile.open(Path(__file__).with_name("saved-by-2dcb8fb.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.fixture(scope="module")
def speech():
    """With faint noise, like the training speech."""
    samples = say(SENTENCE)
    return samples + np.random.default_rng(0).integers(-20, 20, len(samples), np.int16)


@pytest.mark.parametrize("kind", ["gaussian", "network", "fuzzy-vq", "hybrid"])
def test_a_saved_model_loads_and_recognises(saved, speech, kind):
    recognizer = hmnet.load(saved / kind)
    assert recognizer.model.card.scorer.kind == kind
    assert plain(recognizer.recognize(speech, sample_rate=RATE).text) == SENTENCE
    assert "t e ng k i" in recognizer.recognize(speech, sample_rate=RATE, unit="phones").text


@pytest.mark.parametrize("kind", ["gaussian", "fuzzy-vq", "hybrid"])
def test_a_saved_profile_adapts_its_saved_model(saved, speech, kind):
    recognizer = hmnet.load(saved / kind)
    profile = (saved / f"{kind}.profile").read_bytes()
    assert plain(recognizer.recognize(speech, sample_rate=RATE, profile=profile).text) == SENTENCE
    assert fit(recognizer, speech, None, profile) > fit(recognizer, speech, None)


def test_a_saved_profile_adapts_the_bundled_model(saved, gaussian):
    profile = (saved / "ja-hmnet.profile").read_bytes()
    assert fit(gaussian, say(WEATHER), WEATHER, profile) > fit(gaussian, say(WEATHER), WEATHER) + 0.1
    assert "天気" in gaussian.recognize(say(WEATHER), sample_rate=RATE, profile=profile).text
