import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import hmnet
from hmnet.model.card import Card
from hmnet.model.loading import load_model, read_arrays, read_card
from hmnet.model.store import BUNDLED, Store
from hmnet.model.summary import summarize
from hmnet_training.publishing import publish
from synthetic import RATE, THANKS, say


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(BUNDLED / "ja-hmnet", tmp_path / "mine")


def test_bundled_models_share_their_vocabularies(gaussian, neural):
    assert gaussian.model.decoding_networks["phones"] is neural.model.decoding_networks["phones"]
    assert gaussian.model.decoding_networks["words"].lexicon.term_count >= 30_000
    assert read_card(BUNDLED / "ja-large").files["words"] == neural.model.card.files["words"]
    assert read_card(BUNDLED / "ja-large").files["phones"] == gaussian.model.card.files["phones"]


def test_a_model_loads_by_name_or_by_folder(copy):
    assert hmnet.load(copy).name == hmnet.load("mine", models=copy.parent).name == "mine"


@pytest.mark.parametrize("name", ["missing", "../mine", "mine/", ""])
def test_a_name_is_never_a_path(copy, name):
    with pytest.raises(hmnet.UnknownModelError, match="ja-hmnet"):
        Store(copy).find(name)


def test_a_changed_file_is_refused(copy):
    [path] = copy.glob("acoustic-*")
    path.write_bytes(path.read_bytes()[:-1] + b"?")
    with pytest.raises(hmnet.ModelError, match=r"mine is damaged.*checksum"):
        hmnet.load(copy)


def test_a_newer_format_is_refused(copy):
    (copy / "model.json").write_text(json.dumps(read_card(copy).model_dump() | {"format_version": 2}))
    with pytest.raises(hmnet.ModelError, match=r"newer hmnet.*format_version"):
        hmnet.load(copy)


@pytest.mark.parametrize("part", ["acoustic", "phones"])
def test_arrays_that_would_mislead_a_kernel_are_refused(tmp_path, part):
    card = read_card(BUNDLED / "ja-hmnet")
    card = card.model_copy(update={"units": {"phones": card.units["phones"]}})
    parts = {name: read_arrays(BUNDLED / "ja-hmnet", name, card.files[name]) for name in ("acoustic", "phones")}
    for name, array in parts[part].items():
        wild = np.full_like(array, np.nan if array.dtype.kind == "f" else np.iinfo(np.result_type(array, "u1")).max)
        for damaged in [array.ravel()[:-1]] + [wild] * (name not in ("costs", "backoffs", "heard")):
            with pytest.raises(hmnet.ModelError, match="damaged"):
                load_model(publish(card, parts | {part: parts[part] | {name: damaged}}, tmp_path))
    assert hmnet.load(publish(card, parts, tmp_path)).recognize(say(THANKS), sample_rate=RATE, unit="phones").text
    assert len(list((tmp_path / "ja-hmnet").iterdir())) == 3


def test_the_large_model_says_how_to_get_its_encoder(monkeypatch, tmp_path):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    with pytest.raises(hmnet.ModelError, match=r"hmnet models pull ja-large.*HMNET_ENCODER"):
        load_model(BUNDLED / "ja-large")


def test_a_model_as_the_first_release_saved_it_gives_the_same_result(gaussian, tmp_path):
    card = read_card(BUNDLED / "ja-hmnet")
    parts = {name: read_arrays(BUNDLED / "ja-hmnet", name, checksum) for name, checksum in card.files.items()}
    del parts["acoustic"]["heard"]
    folder = publish(card, parts, tmp_path)
    later = {"rules": True, "units": {"__all__": {"search": {"second_weight", "grammar_duration_weight"}}}}
    (folder / "model.json").write_text(read_card(folder).model_dump_json(exclude=later), "utf-8")
    old, new = (each.recognize(say(THANKS), sample_rate=RATE) for each in (hmnet.load(folder), gaussian))
    assert old.segments == new.segments


def cut_short(path):
    path.write_bytes(path.read_bytes()[:1000])


def change_last_byte(path):
    path.write_bytes(path.read_bytes()[:-1] + b"?")


@pytest.mark.parametrize("damage", [cut_short, change_last_byte, Path.unlink])
def test_a_damaged_model_is_listed_with_its_error(copy, damage, monkeypatch):
    shutil.copytree(BUNDLED / "_shared", copy.parent / "_shared")
    monkeypatch.setattr("hmnet.model.loading.BUNDLED", copy / "none")  # which would supply the missing file
    assert summarize(copy, "").error is None
    [path] = copy.glob("acoustic-*")
    damage(path)
    error = summarize(copy, "").error
    assert "mine is damaged" in error
    assert path.name in error


def test_an_unknown_kind_of_scorer_is_refused_by_name(copy):
    card = read_card(copy).model_dump() | {"scorer": {"kind": "os:system"}}
    (copy / "model.json").write_text(json.dumps(card))
    with pytest.raises(hmnet.ModelError, match="one of gaussian, network, fuzzy-vq, hybrid"):
        hmnet.load(copy)


def test_the_version_follows_what_the_card_states_and_not_later_defaults():
    class LaterCard(Card):
        added_later: int = 7

    saved = json.loads((BUNDLED / "ja-hmnet/model.json").read_text("utf-8"))
    version = Card.model_validate(saved).version
    assert LaterCard.model_validate(saved).version == version
    assert Card.model_validate(saved | {"noise_cost": 1}).version != version
