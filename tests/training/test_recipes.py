"""The papers' recipes, on a minute of synthetic speech."""

import subprocess
from pathlib import Path

import httpx
import numpy as np
import pytest

import hmnet
from hmnet_training.evaluation.scoring import count_errors
from hmnet_training.recipe import Recipe
from hmnet_training.run import train
from serving import HMNET
from synthetic import RATE, plain, say

RECIPES = Path(__file__).parents[2] / "recipes"
SENTENCE = "名古屋の天気を教えて"
ENROLMENT = ["東京に行きたいです", "札幌の天気を教えて", "名古屋までいくらですか", "福岡で部屋を予約します"]
NEW_VOICE = {"half_tone": 6.0, "speed": 1.1}
SMALL = {"topology": {"states": 100, "least_frames": 20}, "baum_welch_passes": 2, "embedded_passes": 1}


def train_small(name, corpus, work, models, **changes):
    own = {"speech": {"train": ["train.tsv"]}, "words": {}, "language": "ja", "tuned": False}
    recipe = Recipe.read(RECIPES / f"{name}.toml", {"gaussian": SMALL}, changes, **own)
    return hmnet.load(train(recipe, corpus, work, models, jobs=1, force=True))


def confidence_in_new_voice(recognizer, profile=None):
    """How well the models fit a sentence that the profile was not made from."""
    voice = recognizer.model.card.voices[0]
    options = {"profile": profile} if profile else {"voice": voice}
    words = recognizer.align(say(SENTENCE, **NEW_VOICE), SENTENCE, sample_rate=RATE, **options).words
    return np.mean([word.confidence for word in words])


@pytest.mark.parametrize("path", sorted(RECIPES.rglob("*.toml")), ids=lambda path: path.stem)
def test_every_recipe_and_variant_is_valid_and_differs(path):
    variants = [Recipe.read(path, changes).model_dump_json() for changes in Recipe.read(path).variants.values()]
    assert len(set(variants)) == len(variants)


def test_the_reports_recipe_has_its_features_and_its_phone_pairs(corpus, work, tmp_path):
    recognizer = train_small("atr-baseline", corpus, work, tmp_path, gaussian={"aligner": SMALL})
    assert (recognizer.model.front_end.dimension, recognizer.model.card.mean) == (34, None)
    assert "o s a k a" in recognizer.recognize(say("大阪に行きたいです"), sample_rate=RATE, unit="phones").text
    assert (
        "t a t" not in recognizer.recognize(say("タタタタタ"), sample_rate=RATE, unit="phones").text
    )  # an unseen pair
    stream = recognizer.stream()
    assert not any(event.stable for event in stream.feed(np.tile(say(SENTENCE), 3)) if event.type == "partial")


@pytest.mark.parametrize(
    "name",
    ["hmnet", "continuous", "fuzzy-vq", "pairwise-tdnn", "knit-tdnn", "fuzzy-tdnn", "fuzzy-partition", "hybrid-mlp"],
)
def test_an_atreus_model_trains_is_served_and_adapts(name, corpus, work, server):
    changes = {}
    if Recipe.read(RECIPES / f"atreus/{name}.toml").hybrid:
        pytest.importorskip("torch")
        changes = {"hybrid": {"practice": {"epochs": 12, "rate": 0.01}}}
    recognizer = train_small(f"atreus/{name}", corpus, work, server.models, **changes)
    audio = (corpus / "21.wav").read_bytes()
    served = httpx.post(f"{server.url}/v1/recognize?model={recognizer.name}", content=audio, timeout=120)
    assert plain(served.json()["text"]) == SENTENCE
    assert plain(recognizer.recognize(audio, profile=recognizer.adapt([(audio, None)])).text) == SENTENCE

    enrolment = [(say(text, **NEW_VOICE), text) for text in ENROLMENT]
    profile = recognizer.adapt(enrolment, sample_rate=RATE)
    assert confidence_in_new_voice(recognizer, profile) > confidence_in_new_voice(recognizer)


def test_icsis_streams_recurrent_net_and_sexes_work_together(corpus, work, tmp_path):
    pytest.importorskip("torch")
    variant = Recipe.read(RECIPES / "icsi/features.toml").variants["msg-and-rnn"]["hybrid"]
    hybrid = variant | {"by_gender": True, "practice": {"epochs": 20, "rate": 0.01}}
    recognizer = train_small("icsi/mlp", corpus, work, tmp_path, hybrid=hybrid)
    for half_tone, other in ((0, "male"), (-8, "female")):
        [segment] = recognizer.recognize(say(SENTENCE, half_tone=half_tone), sample_rate=RATE).segments
        assert count_errors(SENTENCE, plain(segment.text)).total <= 2
        assert segment.voice != other


def test_an_experiment_prints_a_row_for_each_variant(corpus, work, tmp_path):
    (tmp_path / "r.toml").write_text(f"""
        base = "{RECIPES}/telephone/speechdat.toml"
        language = "ja"
        speech.train = ["train.tsv"]
        words = {{}}
        measures.Men = {{ speech = "train.tsv", only.gender = "male", unit = "phones" }}
        variants.phones.gaussian = {{ topology.method = "phones", mixtures = 1 }}
        variants.seeded = {{ init = "phones", gaussian.topology.least_frames = 20 }}
    """)
    command = [*HMNET, "experiment", tmp_path / "r.toml", "--corpora", corpus, "--work", work, "--jobs", "1"]
    heading, _, phones, trees = (
        line[2:].split(" | ") for line in subprocess.check_output(command, text=True).splitlines()
    )
    assert (heading[:3], phones[0], trees[0]) == (["Variant", "Men", "States"], "phones", "seeded")
    assert float(trees[1]) < float(phones[1]) < 50
    assert int(trees[2]) > int(phones[2])
