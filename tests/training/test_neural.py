import numpy as np
import pytest

import hmnet
from hmnet.acoustic.network import NetworkScorer
from hmnet.acoustic.network_shape import LOG_MEL, NetworkShape
from hmnet.acoustic.network_weights import compress
from hmnet.frontend.pipeline import FrontEnd
from hmnet.model.loading import read_arrays
from hmnet.model.store import BUNDLED
from hmnet_training.neural.rows import Labels
from hmnet_training.neural.topology import entry_loop_hmnet, target_states
from hmnet_training.recipe import Recipe
from hmnet_training.run import train
from synthetic import RATE, THANKS, say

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


def test_the_engine_computes_in_chunks_what_training_does_under_a_mask():
    torch = pytest.importorskip("torch")
    from hmnet_training.neural.augmentation import Augmenter
    from hmnet_training.neural.network import Network

    torch.manual_seed(0)
    network, samples = Network(SHAPE, 7).eval(), (say(THANKS) / 32768).astype(np.float32)
    with torch.no_grad():
        for value in network.parameters():
            value += 0.05 * torch.randn_like(value)
        mel = Augmenter(samples, 0, 0, torch.device("cpu")).log_mel(torch.tensor(samples[None]), warped=False)
        expected = network(network.encode(mel, torch.zeros(1, dtype=torch.long)))[0].numpy()
    features = FrontEnd(LOG_MEL).features(samples)

    def run(weights):
        stream, blocks = NetworkScorer(SHAPE, weights).start(), np.split(features, range(8, len(features) + 1, 8))
        return np.concatenate([stream.score(block, [0], last=block is blocks[-1]) for block in blocks])

    whole = len(expected) - SHAPE.chunk  # the engine pads the end
    quantised = run(compress(network.trained_arrays()))
    assert len(quantised) == len(features) // 2
    assert np.abs(quantised[:whole] - expected[:whole]).mean() < 0.05 * expected.std()
    assert run(network.trained_arrays())[:whole] == pytest.approx(expected[:whole], abs=1e-3)


def test_bundled_weights_cannot_overflow_without_vnni(neural):
    arrays = read_arrays(BUNDLED / "ja-neural", "acoustic", neural.model.card.files["acoustic"])
    assert (
        2 * 255 * max(np.abs(array.astype(int)).max() for array in arrays.values() if array.dtype == np.int8) < 1 << 15
    )
    assert sum(array.nbytes for array in arrays.values()) < 30e6


def test_a_network_trains_publishes_and_recognises(corpus, tmp_path):
    pytest.importorskip("torch")
    (tmp_path / "net.toml").write_text(FROM_SCRATCH)
    recognizer = hmnet.load(train(Recipe.read(tmp_path / "net.toml"), corpus, tmp_path / "work", tmp_path, jobs=1))
    assert "予約" in recognizer.recognize(say("広島で部屋を予約します"), sample_rate=RATE).text
