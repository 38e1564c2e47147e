import numpy as np
import pyopenjtalk
import pytest
from safetensors.numpy import save_file

import hmnet
from hmnet.acoustic.neural.scorer import NetworkScorer
from hmnet.acoustic.neural.shape import LOG_MEL, NetworkShape, scale_log_mel
from hmnet.acoustic.neural.weights import compress
from hmnet.frontend.features import FrontEnd
from hmnet.model.loading import read_arrays
from hmnet.model.store import BUNDLED, Store
from hmnet_training.defaults import recipe_for
from hmnet_training.neural.clips import AlignedClips
from hmnet_training.neural.rows import Labels
from hmnet_training.neural.settings import NetworkSettings
from hmnet_training.neural.topology import entry_loop_hmnet, target_states
from hmnet_training.neural.weights import Weights
from hmnet_training.recipe import Recipe
from hmnet_training.run import train
from synthetic import HOTEL, RATE, THANKS, encode, plain, say, talk

SHAPE = NetworkShape(width=32, heads=2, layers=2, taps=(1, 2), head_width=16, chunk=4, history=8, delay=2)
FROM_SCRATCH = """
name = "net"
language = "ja"
speech.train = ["train.tsv"]
search = { words = { lm_weight = 1 }, phones = { lm_weight = 1 } }
[gaussian]
topology = { states = 80, start = "phones", max_path = 3 }
baum_welch_passes = 1
embedded_passes = 1
[network]
encoder = ""
shape = { width = 64, heads = 2, layers = 1, taps = [1], head_width = 64 }
epochs = 70
batch_seconds = 10
encoder_rate = 2e-3
head_rate = 4e-3
masking = 0
dropout = 0
"""


def test_every_phone_is_entered_once_however_short_it_is():
    labels = Labels(np.array([0, 0, 1, 2, 2, 0]), np.array([0, 1, 2.1, 2.3, 5.8, 8]))
    assert target_states(labels, entry_loop_hmnet(3), 10).tolist() == [0, 0, 1, 2, 4, 4, 2, 4, 0, 0]


@pytest.mark.parametrize("overlap", [0, 3, 4])
def test_the_engine_computes_one_chunk_at_a_time_what_training_does_at_once(overlap):
    shape = SHAPE.model_copy(update={"overlap": overlap})
    torch = pytest.importorskip("torch")
    from hmnet_training.neural.augmentation import Augmenter
    from hmnet_training.neural.network import Network

    torch.manual_seed(0)
    network, samples = Network(shape, 7).eval(), (say(THANKS) / 32768).astype(np.float32)
    with torch.no_grad():
        for value in network.parameters():
            value += 0.05 * torch.randn_like(value)
        mel = Augmenter(samples, 0, 0, torch.device("cpu")).log_mel(torch.tensor(samples[None]))
        expected = network(network.encode(mel, torch.zeros(1, dtype=torch.long)))[0].numpy()
    features = FrontEnd(LOG_MEL).features(samples)

    def run(weights):
        stream, blocks = NetworkScorer(shape, weights).start(), np.split(features, range(8, len(features) + 1, 8))
        return np.concatenate([stream.score(block, [0], last=block is blocks[-1]) for block in blocks])

    whole = len(expected) - 2 * shape.chunk  # the engine pads the end
    quantised = run(compress(network.trained_arrays()))
    assert len(quantised) == len(features) // 2
    assert np.abs(quantised[:whole] - expected[:whole]).mean() < 0.05 * expected.std()
    assert run(network.trained_arrays())[:whole] == pytest.approx(expected[:whole], abs=1e-3)


def test_an_encoder_learns_to_give_in_chunks_what_it_gives_for_whole_rows(tmp_path, monkeypatch):
    torch = pytest.importorskip("torch")
    from hmnet_training.neural.network import Network
    from hmnet_training.neural.streaming import distil_streaming_encoder

    monkeypatch.setattr("hmnet_training.neural.streaming._RATE", 3e-3)
    torch.manual_seed(0)
    start, pcm = Network(SHAPE, 1).trained_arrays(), say(THANKS)
    start = {name: 3 * array for name, array in start.items() if name.startswith(("conv", "layers"))}
    zero = np.zeros(1, np.int32)
    clips = AlignedClips(pcm, np.array([0, len(pcm)]), [zero + 1], [zero], np.ones(1))
    settings = NetworkSettings(shape=SHAPE, streaming_minutes=12, harshness=0)
    distilled = distil_streaming_encoder(clips, np.zeros(1, np.float32), Weights(SHAPE, start), settings, tmp_path)

    def encode(weights, **sizes):
        mel = scale_log_mel(FrontEnd(LOG_MEL).features(np.tile(talk(HOTEL) / np.float32(32768), 2)))
        rows = NetworkScorer(SHAPE.model_copy(update=sizes), weights).start().run(mel)
        return (rows - rows.mean(1, keepdims=True)) / rows.std(1, keepdims=True)

    wanted = encode(start, chunk=512)
    assert np.square(encode(distilled) - wanted).mean() < 0.8 * np.square(encode(start) - wanted).mean()


def test_bundled_weights_cannot_overflow_without_vnni(neural):
    arrays = read_arrays(BUNDLED / "ja-neural", "network", neural.model.card.files["network"])
    assert (
        2 * 255 * max(np.abs(array.astype(int)).max() for array in arrays.values() if array.dtype == np.int8) < 1 << 15
    )
    assert sum(array.nbytes for array in arrays.values()) < 30e6


@pytest.fixture(scope="module")
def make(corpus, work, tmp_path_factory):
    pytest.importorskip("torch")
    folder = tmp_path_factory.mktemp("networks")
    (folder / "net.toml").write_text(FROM_SCRATCH)

    def make(name, **changes):
        return hmnet.load(train(Recipe.read(folder / "net.toml", changes, name=name), corpus, work, folder, jobs=1))

    return make


def recognised(recognizer):
    return recognizer.recognize(say("広島で部屋を予約します"), sample_rate=RATE).text


def test_a_network_trains_publishes_and_recognises(make):
    assert "予約" in recognised(make("net"))


def test_two_languages_share_a_network_that_tells_them_apart(corpus, work, tmp_path):
    """The second language is the first one played backwards, and spelt in letters."""
    pytest.importorskip("torch")
    rows = ["audio\ttext"]
    for number, line in enumerate((corpus / "train.tsv").read_text("utf-8").splitlines()[1:-1]):
        text = line.split("\t")[1]
        (tmp_path / f"{number}.wav").write_bytes(encode(say(text)[::-1]))
        rows.append(f"{number}.wav\t{pyopenjtalk.g2p(text).replace(' ', '').lower()[::-1]}")
    (tmp_path / "backwards.tsv").write_text("\n".join(rows))
    languages = 'languages = { recipes = { ja = "ja.toml", xx = "xx.toml" }, shares = { ja = 1, xx = 1 } }'
    (tmp_path / "ja.toml").write_text(FROM_SCRATCH + languages)
    (tmp_path / "xx.toml").write_text(f"base = 'ja.toml'\nlanguage = 'xx'\nspeech.train = ['{tmp_path}/backwards.tsv']")

    recipe = Recipe.read(tmp_path / "ja.toml", {"network": {"harshness": 0}}, tuned=False)
    recognizer = hmnet.load(train(recipe, corpus, work, tmp_path / "models", jobs=1))
    assert "予約" in recognised(recognizer)
    backwards = recognizer.recognize(say("広島で部屋を予約します")[::-1], sample_rate=RATE)
    assert [(segment.language, segment.text) for segment in backwards.segments] == [("und", "")]


def test_a_head_on_a_frozen_encoder_holds_only_its_own_weights(make, tmp_path, monkeypatch):
    random, shapes = np.random.default_rng(0), {"conv1": (64, 80, 3), "conv2": (64, 64, 3)}
    layer = {f"self_attn.{n}_proj": (64, 64) for n in ("q", "k", "v", "out")} | {"fc1": (256, 64), "fc2": (64, 256)}
    shapes |= {
        f"layers.0.{name}": size
        for name, size in (layer | {"self_attn_layer_norm": (64,), "final_layer_norm": (64,)}).items()
    }
    encoder = {f"{name}.weight": random.normal(0, 0.1, size) for name, size in shapes.items()}
    encoder |= {f"{name}.bias": np.zeros(size[0]) for name, size in shapes.items()}
    save_file(
        {f"model.encoder.{name}": x.astype(np.float32) for name, x in encoder.items()}, tmp_path / "model.safetensors"
    )
    monkeypatch.setenv("HMNET_ENCODER", str(tmp_path))
    frozen = make("head", tuned=False, network={"encoder": "made/up", "frozen": 8, "harshness": 0, "epochs": 120})
    assert frozen.model.card.scorer.pretrained.repository == "made/up"
    assert "予約" in recognised(frozen)


def test_fine_tuning_keeps_the_vocabulary_that_the_new_speech_lacks(corpus, work, tmp_path):
    pytest.importorskip("torch")
    recipe = recipe_for(corpus / "train.tsv", "tuned", Store(tmp_path), None, None, "ja-neural")
    brief = recipe.network.model_copy(update={"frozen": 0.3, "epochs": 1})
    recognizer = hmnet.load(
        train(recipe.model_copy(update={"network": brief, "tuned": False}), corpus, work, tmp_path, jobs=1)
    )
    assert plain(recognizer.recognize(say(THANKS), sample_rate=RATE).text) == THANKS
    assert plain(recognised(recognizer)) == "広島で部屋を予約します"
