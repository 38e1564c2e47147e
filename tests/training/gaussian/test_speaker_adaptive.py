from dataclasses import replace

import numpy as np
import pytest
import safetensors.numpy
import soundfile

import hmnet
from hmnet.acoustic.gmm.gaussian import GaussianScorer
from hmnet.adaptation.profile import Profile
from hmnet.model.store import Store
from hmnet_training.defaults import recipe_for
from hmnet_training.run import train
from synthetic import RATE, encode, plain, say

HEARD = ["東京に行きたいです", "大阪の天気を教えて", "福岡までいくらですか", "広島で部屋を予約します"]
HEARD += ["名古屋の天気を教えて", "静岡に行きたいです", "札幌で部屋を予約します"]
OTHER = "札幌の天気を教えて"


def coloured(samples, seed):
    """As through one microphone of many."""
    response = np.append(1, np.random.default_rng(seed).uniform(-0.5, 0.5, 5))
    return (np.convolve(samples, response, "same") / np.abs(response).sum()).astype(np.int16)


def stranger(text):
    return coloured(say(text, speed=0.95, half_tone=-3.0), 9)


def doubt(recognizer, profile=None, gain=1):
    samples = (stranger(OTHER) * gain).astype(np.int16)
    words = recognizer.align(samples, OTHER, sample_rate=RATE, profile=profile).words
    return 1 - np.mean([word.confidence for word in words])


@pytest.fixture(scope="module")
def recognizer(corpus, work, tmp_path_factory):
    """Three speakers have names, and the rest of the speech has none."""
    folder, rows = tmp_path_factory.mktemp("speakers"), ["audio\ttext\tspeaker"]
    for number, row in enumerate((corpus / "train.tsv").read_text("utf-8").splitlines()[1:-1]):
        (file, text, _), speaker = row.split("\t"), number // 2 % 4
        (folder / file).write_bytes(encode(coloured(soundfile.read(corpus / file, dtype="int16")[0], speaker)))
        rows.append(f"{file}\t{text}\t{speaker or ''}")
    (folder / "train.tsv").write_text("\n".join(rows), "utf-8")
    recipe = recipe_for(folder / "train.tsv", "mine", Store(folder), None, None, None)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("hmnet_training.gaussian.pipeline._LEAST_SPEAKERS", 2)
        return hmnet.load(train(recipe.model_copy(update={"tuned": False}), folder, work, folder, 1))


@pytest.fixture(scope="module")
def profile(recognizer):
    return recognizer.adapt([(stranger(text), text) for text in HEARD], sample_rate=RATE)


def test_the_normalised_gaussians_are_narrower_than_the_pooled(recognizer):
    scorer = recognizer.model.scorer
    widths = (
        np.average(np.log(own.variances).sum(1), weights=own.weights) for own in (scorer.normalised, *scorer.voice_sets)
    )
    assert next(widths) < next(widths)


@pytest.mark.parametrize("gain", [1, 0.25])
def test_a_profile_on_them_fits_other_sentences_better_at_any_level(recognizer, profile, gain):
    assert Profile.from_bytes(profile).mean is not None
    assert doubt(recognizer, profile, gain) < doubt(recognizer, None, gain)
    assert plain(recognizer.recognize(stranger(OTHER), sample_rate=RATE, profile=profile).text) == OTHER


def test_one_sentence_or_a_method_without_fmllr_starts_from_the_voice_sets(recognizer):
    for texts, method in ((HEARD[:1], "all"), (HEARD, "map-vfs")):
        profile = recognizer.adapt([(stranger(text), text) for text in texts], sample_rate=RATE, method=method)
        assert Profile.from_bytes(profile).mean is None


def test_the_profile_outlives_them(recognizer, profile):
    retrained = hmnet.Recognizer(replace(recognizer.model, scorer=GaussianScorer(recognizer.model.scorer.voice_sets)))
    assert doubt(retrained, profile) < doubt(retrained)


def test_a_profile_keeps_its_word_ends_only_where_the_model_has_them(recognizer, profile):
    card, opened = recognizer.model.card, Profile.from_bytes(profile)
    without = card.model_copy(update={"phones": tuple(phone for phone in card.phones if "#" not in phone)})
    marked, unmarked = ([own.phones[n] for n in opened.labels(own)["centre"]] for own in (card, without))
    assert marked != unmarked == [phone.removesuffix(" #") for phone in marked]


def test_a_damaged_mean_is_refused(recognizer, profile):
    arrays = safetensors.numpy.load(profile)
    for mean in (arrays["mean"][1:], arrays["mean"] * np.nan):
        with pytest.raises(hmnet.InputError, match="damaged"):
            recognizer.stream(profile=safetensors.numpy.save(arrays | {"mean": mean}))
