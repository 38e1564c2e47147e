"""A model like ja-large: a head of its own on an encoder from the hub, here a tiny random one."""

import numpy as np
import pytest
from safetensors.numpy import save_file

import hmnet
from hmnet.acoustic.neural.shape import HEAD_KERNELS, LOG_MEL, NetworkShape
from hmnet.acoustic.neural.weights import compress, fingerprint, read_whisper
from hmnet.model.card import Network, Pretrained
from hmnet.model.loading import read_arrays, read_card
from hmnet.model.store import BUNDLED
from hmnet_training.publishing import publish
from synthetic import RATE, THANKS, say

WIDTH = 16
SHAPE = NetworkShape(width=WIDTH, heads=2, layers=1, taps=(1,), head_width=WIDTH, chunk=64, history=64, delay=6)
REPOSITORY = "made/up"


def random_layers(shapes, seed, bias_axis):
    random = np.random.default_rng(seed)
    weights = {}
    for name, shape in shapes.items():
        weights[f"{name}.weight"] = random.normal(0, 0.4, shape).astype(np.float32)
        weights[f"{name}.bias"] = random.normal(0, 0.1, shape[bias_axis]).astype(np.float32)
    return weights


def save_encoder(path, seed):
    """Write an encoder under the names that Whisper's checkpoints use."""
    layer = {f"self_attn.{name}_proj": (WIDTH, WIDTH) for name in ("q", "k", "v", "out")}
    layer |= {"fc1": (4 * WIDTH, WIDTH), "fc2": (WIDTH, 4 * WIDTH)}
    layer |= {"self_attn_layer_norm": (WIDTH,), "final_layer_norm": (WIDTH,)}
    shapes = {"conv1": (WIDTH, LOG_MEL.size, 3), "conv2": (WIDTH, WIDTH, 3)}
    shapes |= {f"layers.0.{name}": shape for name, shape in layer.items()}
    save_file({f"model.encoder.{name}": array for name, array in random_layers(shapes, seed, 0).items()}, path)
    return path


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """Stands in for the hub. Returns the file that it serves, and the list of repositories asked for."""
    path = save_encoder(tmp_path / "model.safetensors", seed=0)
    requests = []

    def download(repository, *_, **__):
        requests.append(repository)
        return str(path)

    monkeypatch.delenv("HMNET_ENCODER", raising=False)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "empty"))
    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    return path, requests


@pytest.fixture
def models(tmp_path, hub):
    """Return one network, saved without its encoder and with it. The HMnet and the phone loop are ja-large's."""
    card = read_card(BUNDLED / "ja-large")
    large = read_arrays(BUNDLED / "ja-large", "acoustic", card.files["acoustic"])
    topology = {name: large[name] for name in ("triphones", "paths", "transitions")}
    shapes = {"tap_norms.0": (WIDTH,), "merge": (WIDTH, WIDTH), "output": (WIDTH, len(large["transitions"]))}
    shapes |= {f"head.{number}": (kernel * WIDTH, WIDTH) for number, kernel in enumerate(HEAD_KERNELS)}
    head = compress(random_layers(shapes, seed=1, bias_axis=-1))
    encoder = read_whisper(hub[0], SHAPE.layers)
    phone_loop = read_arrays(BUNDLED / "ja-large", "phones", card.files["phones"])

    def saved(name, scorer, weights):
        changes = {"name": name, "scorer": scorer, "units": {"phones": card.units["phones"]}, "stages": ()}
        parts = {"acoustic": topology | weights, "phones": phone_loop}
        return publish(card.model_copy(update=changes), parts, tmp_path / "models")

    pretrained = Pretrained(repository=REPOSITORY, fingerprint=fingerprint(encoder))
    head_only = saved("head", Network(shape=SHAPE, pretrained=pretrained), head)
    return head_only, saved("whole", Network(shape=SHAPE), head | compress(encoder))


def test_a_downloaded_encoder_decodes_as_one_that_the_model_holds(hub, models):
    head_only, whole = (hmnet.load(folder) for folder in models)
    assert hub[1] == [REPOSITORY]
    result = head_only.recognize(say(THANKS), sample_rate=RATE, unit="phones")
    assert len(result.words) > 5
    assert result.segments == whole.recognize(say(THANKS), sample_rate=RATE, unit="phones").segments


def test_other_weights_than_the_head_was_trained_on_are_refused(hub, models):
    save_encoder(hub[0], seed=2)
    with pytest.raises(hmnet.ModelError, match=REPOSITORY):
        hmnet.load(models[0])
