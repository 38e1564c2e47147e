"""The defining ideas of the other scorers, and of their adaptation, on made-up features."""

from dataclasses import replace

import numpy as np
import pytest

from hmnet.acoustic.gmm.occupancy import LABEL
from hmnet.classic.codebook_mapping import adapt_codebooks
from hmnet.classic.fuzzy_vq import Codebook, FuzzyVqScorer, as_probabilities
from hmnet.classic.hybrid import HybridScorer, with_spread
from hmnet.classic.perceptron import logits, pair_signs, posteriors
from hmnet.classic.perceptron_shape import Layer, Net
from hmnet.classic.segment_mapping import map_segments
from hmnet_training.classic.hybrid import repeating_hmnet

PHONES, SIZE = 4, 3
TDNN = Net(layers=(Layer(size=5, span=3), Layer(size=4, span=2)), output="sigmoid", output_span=2, integration=3)
RECURRENT = Net(layers=(Layer(size=6, units="recurrent"),), delay=2)
CENTRES = np.array([[0, 0, 0], [4, 0, 0], [0, 4, 0], [0, 0, 4]], np.float32)


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(0, 1, shape).astype(np.float32)


def weights_of(net, seed=0, size=SIZE):
    return {name: noise(*shape, seed=seed) for name, shape in net.weight_shapes(size, PHONES).items()}


def hybrid(*nets, spread=False, voices=1):
    weights = tuple(tuple(weights_of(net, voice, SIZE * (1 + spread)) for net in nets) for voice in range(voices))
    standard = np.array([[0] * SIZE, [1] * SIZE], np.float32)
    return HybridScorer(nets, weights, np.zeros(PHONES, np.float32), standard, np.repeat(CENTRES, 3, axis=0), spread)


def scores_of(scorer, features, voices=(0,), block=1000):
    stream, blocks = scorer.start(), np.split(features, range(block, len(features) + 1, block))
    return np.concatenate([stream.score(own, voices, last=own is blocks[-1]) for own in blocks])


def speaker(shift):
    phones = np.random.default_rng(0).integers(0, PHONES, 150)
    labels = np.array([(6 * n, 6 * n + 6, 1, 0, phone, 0, 0) for n, phone in enumerate(phones)], LABEL)
    return CENTRES[np.repeat(phones, 6)] + np.float32(shift) + noise(900, SIZE) / 2, labels, np.repeat(phones, 6)


def test_fuzzy_vq_shares_a_frame_among_codes_and_multiplies_its_codebooks():
    tables, frame = as_probabilities(np.abs(noise(2, 9))), noise(1, SIZE, seed=2)
    books = [Codebook(np.array(columns), noise(9, len(columns), seed=1), tables) for columns in ([0, 1], [2])]
    expected = 1
    for book in books:
        distances = ((frame[0, book.columns] - book.codes) ** 2).sum(axis=1)
        nearest = np.argsort(distances)[:6]
        shares = [1 / sum((distances[k] / distances[nearest]) ** (1 / 0.6)) for k in nearest]
        expected *= tables[:, nearest] @ shares
    assert FuzzyVqScorer(tuple(books)).score(frame)[0] == pytest.approx(np.log(expected), abs=1e-4)


@pytest.mark.parametrize("method", ["codebook-mapping", "map-vfs"])
def test_codebooks_follow_a_speaker_who_has_drifted(method):
    book = Codebook(np.arange(SIZE), np.repeat(CENTRES, 8, axis=0) + noise(32, SIZE) / 2, None)
    scorer = FuzzyVqScorer(
        (book._replace(tables=as_probabilities(np.repeat(np.eye(4, dtype=np.float32), 8, axis=1) + 0.01)),)
    )
    features, labels, truth = speaker([2.2, 0, 0])
    adapted = adapt_codebooks(scorer, features, labels, repeating_hmnet(PHONES, 3), method)
    before, after = ((each.score(features).argmax(axis=1) != truth).mean() for each in (scorer, adapted))
    assert after < before / 3
    assert np.array_equal(adapted.codebooks[0].tables, scorer.codebooks[0].tables) == (method == "map-vfs")


def test_segment_mapping_moves_a_speaker_onto_the_reference():
    scorer, (features, labels, _) = hybrid(Net(layers=(Layer(size=8),))), speaker([2, -1, 0])
    wanted = scores_of(scorer, speaker(0)[0])
    before, after = (
        np.abs(scores_of(each, features) - wanted).mean() for each in (scorer, map_segments(scorer, features, labels))
    )
    assert after < before / 4


def test_a_tdnn_ties_its_weights_over_time():
    frames, weights = noise(TDNN.context + 1, SIZE), weights_of(TDNN)
    x = frames
    for name, span in (("layer0", 3), ("layer1", 2), ("output", 2)):
        x = np.array([np.append(x[t : t + span], 1) @ weights[name] for t in range(len(x) - span + 1)])
        x = x if name == "output" else np.tanh(x)
    assert logits(TDNN, weights, frames, {})[0] == pytest.approx(x.mean(axis=0), abs=1e-4)


def test_the_outputs_of_a_partition_unit_add_up_to_one():
    net = Net(layers=(Layer(size=6, units="partition", partition=3),))
    weights = weights_of(net) | {"output": np.vstack([np.tile(np.eye(2, 4), (3, 1)), np.zeros(4)])}
    assert logits(net, weights, noise(5, SIZE), {})[:, :2] == pytest.approx(np.ones((5, 2)))


def test_the_votes_of_ideal_pairs_give_the_posteriors_back():
    truth = np.array([[0.6, 0.1, 0.05, 0.25]])
    pairs = 0.5 + 0.5 * truth @ pair_signs(PHONES)
    net = TDNN.model_copy(update={"output": "pairs"})
    assert posteriors(net, np.log(pairs / (1 - pairs)), PHONES) == pytest.approx(truth)


def test_neighbour_integration_averages_the_outputs_around_a_frame():
    plain, smoothed = (
        np.exp(scores_of(hybrid(TDNN.model_copy(update={"neighbours": n})), noise(30, SIZE))) for n in (0, 1)
    )
    assert smoothed[1:-1] == pytest.approx((plain[:-2] + plain[1:-1] + plain[2:]) / 3, abs=1e-4)


def test_a_context_window_hears_just_its_frames_and_a_recurrent_net_all_before():
    features = noise(30, SIZE)
    changed = features + 3 * (np.arange(30) == 15)[:, None].astype(np.float32)
    window, recurrent = (
        np.flatnonzero(np.abs(scores_of(hybrid(net), features) - scores_of(hybrid(net), changed)).max(axis=1) > 1e-4)
        for net in (Net(layers=(Layer(size=5, span=5),)), RECURRENT)
    )
    assert window.tolist() == [13, 14, 15, 16, 17]
    assert recurrent[:6].tolist() == [13, 14, 15, 16, 17, 18]


@pytest.mark.parametrize("frames", [0, 1, 24, 50])
def test_streams_combine_as_a_mean_of_logarithms_however_the_frames_arrive(frames):
    features, nets = noise(frames, SIZE), (TDNN.model_copy(update={"columns": (1, 5)}), RECURRENT)
    apart = [scores_of(hybrid(net, spread=True), features) for net in nets]
    together = scores_of(hybrid(*nets, spread=True), features, block=24)
    assert together.shape == (frames, PHONES)
    assert together == pytest.approx(sum(apart) / 2, abs=1e-3)


def test_the_spread_tends_to_each_features_variance():
    features = noise(3000, SIZE) * np.float32([0.5, 1, 3]) + 2
    assert np.exp(with_spread(features, np.zeros((3, SIZE)))[-1, SIZE:]) == pytest.approx([0.25, 1, 9], abs=0.3)


def test_the_sex_whose_net_is_less_certain_is_handicapped():
    scorer, features = hybrid(Net(layers=(Layer(size=5),)), voices=3), noise(24, SIZE)
    vague = ({name: array / 100 for name, array in scorer.weights[0][0].items()},)
    for loser in (1, 2):
        rigged = replace(
            scorer, weights=tuple(vague if voice == loser else own for voice, own in enumerate(scorer.weights))
        )
        totals = np.exp(scores_of(rigged, features, (0, 1, 2))).reshape(-1, 3, PHONES).sum(axis=2).mean(axis=0)
        assert np.flatnonzero(totals < 0.9).tolist() == [loser]
