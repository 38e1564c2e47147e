from itertools import combinations

import numpy as np
import pytest

import hmnet
from hmnet.acoustic.network import NetworkScorer
from hmnet.acoustic.network_shape import LOG_MEL, NetworkShape, positions
from hmnet.acoustic.network_weights import compress
from hmnet.frontend.pipeline import FrontEnd
from hmnet_training.neural.targets import Script, fill_targets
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


@pytest.mark.parametrize("seed", range(5))
def test_targets_are_the_posteriors_of_every_allowed_path(seed):
    frames, probabilities = 9, np.random.default_rng(seed).dirichlet(np.ones(5), 9).astype(np.float32)
    script = Script(*np.array([[0, 1, 2, 1], [0, 3, 4, 3], [-1, 1, 2, 6], [1, 3, 5, 12]], np.int32))
    expected = np.zeros((frames, 5))
    for starts in ((0, *later) for later in combinations(range(1, 13), 3)):
        # Starts past the row's end are all the same path.
        if (script.earliest <= starts).all() and (starts <= script.latest).all() and starts[-1] <= frames:
            phones = np.searchsorted(starts, range(frames), "right") - 1
            states = np.where(np.isin(range(frames), starts), script.entries[phones], script.loops[phones])
            expected[range(frames), states] += probabilities[range(frames), states].astype(float).prod()
    targets = np.zeros_like(probabilities)
    fill_targets(probabilities, script, targets)
    assert targets == pytest.approx(expected / expected[0].sum(), abs=1e-5)


def test_positions_wrap_around_without_a_jump():
    table = positions(64)
    assert np.linalg.norm(table[0] - table[-1]) == pytest.approx(np.linalg.norm(table[1] - table[0]), rel=1e-3)


def test_the_engine_computes_in_chunks_what_training_does_under_a_mask():
    torch = pytest.importorskip("torch")
    from hmnet_training.neural.augmentation import Augmenter
    from hmnet_training.neural.network import Network

    torch.manual_seed(0)
    network, samples = Network(SHAPE, 7).eval(), (say(THANKS) / 32768).astype(np.float32)
    with torch.no_grad():
        for value in network.parameters():
            value += 0.05 * torch.randn_like(value)
        mel = Augmenter(samples, 0, torch.device("cpu")).log_mel(torch.tensor(samples[None]), warped=False)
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
    from hmnet.model.loading import read_arrays
    from hmnet.model.store import BUNDLED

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
