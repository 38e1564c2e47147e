import json

import huggingface_hub
import pytest

from hmnet.errors import InputError, ModelError
from hmnet.model import converted
from hmnet.model.loading import load_model, read_card
from hmnet.model.store import BUNDLED
from hmnet.model.summary import summarize
from hmnet.whisper.session import _runtime
from tiny_whisper import STAGE, write_two_pass_model


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_ASSETS_CACHE", tmp_path / "assets")
    return tmp_path / "assets" / "hmnet"


def test_turbo_is_its_bases_first_pass_with_another_stage():
    base = json.loads((BUNDLED / "turbo/model.json").read_text())["base"]
    assert read_card(BUNDLED / "turbo").files == read_card(BUNDLED / base).files
    summary = summarize(BUNDLED / "turbo", base)
    assert (summary.error, summary.download) == (None, "openai/whisper-large-v3-turbo")


def test_stages_out_of_order_are_refused(tmp_path):
    card = {"name": "m", "base": "ja-neural", "stages": [{"kind": "written-form"}, STAGE]}
    (tmp_path / "model.json").write_text(json.dumps(card))
    with pytest.raises(ModelError, match="before written-form"):
        read_card(tmp_path)


def test_other_weights_than_the_cards_are_refused(tmp_path, cache):
    with pytest.raises(ModelError, match="is not the openai/whisper-tiny"):
        load_model(write_two_pass_model(tmp_path, base="ja-hmnet", checksum="0" * 64), download=True)


def test_a_failed_download_gives_a_message(tmp_path, cache, monkeypatch):
    def fail(*_):
        raise RuntimeError("the connection was cut")

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", fail)
    folder = write_two_pass_model(tmp_path, base="ja-hmnet", repository="made/up")
    with pytest.raises(ModelError, match="has not been downloaded"):
        load_model(folder)
    with pytest.raises(ModelError, match=r"cannot download made/up.*models pull two-pass"):
        load_model(folder, download=True)


def test_an_interrupted_conversion_leaves_nothing(tmp_path, cache, monkeypatch):
    def interrupted(checkpoint, folder):
        (folder / "stem.safetensors").touch()
        yield "stem"
        raise KeyboardInterrupt

    monkeypatch.setattr(converted, "convert", interrupted)
    with pytest.raises(KeyboardInterrupt):
        load_model(write_two_pass_model(tmp_path, base="ja-hmnet"), download=True)
    assert not [path for path in cache.iterdir() if path.is_dir()]


def test_a_damaged_conversion_says_what_to_delete(tmp_path, cache):
    (cache / f"whisper-{STAGE['checksum'][:16]}-{converted.VERSION}").mkdir(parents=True)
    with pytest.raises(ModelError, match=r"delete .*whisper-7ebd"):
        load_model(write_two_pass_model(tmp_path, base="ja-hmnet"))


def test_a_device_that_is_not_there_is_refused(monkeypatch):
    monkeypatch.setattr(_runtime(), "get_available_providers", lambda: ["CPUExecutionProvider"])
    with pytest.raises(ModelError, match="needs an NVIDIA GPU"):
        load_model(BUNDLED / "turbo", device="cuda")
    with pytest.raises(InputError, match="cpu or cuda"):
        load_model(BUNDLED / "turbo", device="tpu")
