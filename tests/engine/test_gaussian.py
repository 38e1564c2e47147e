from itertools import product

import numpy as np
import pytest

from hmnet.acoustic.gaussian import GaussianScorer, Mixtures, expand
from hmnet.acoustic.occupancy import LABEL, occupancy
from hmnet.acoustic.scorer import UNSCORED
from hmnet.arrays import offsets_of
from plain_search import random_hmnet


def random_mixtures(random, states=12, size=4):
    sizes = random.integers(1, 6, states)
    weights = np.concatenate([random.dirichlet(np.full(count, 5)) for count in sizes])
    arrays = (weights, random.normal(0, 1, (len(weights), size)), random.uniform(0.5, 2, (len(weights), size)))
    return Mixtures(offsets_of(sizes), *(array.astype(np.float32) for array in arrays))


def densities(features, mixtures):
    gaps = features[:, None].astype(float) - mixtures.means
    each = mixtures.weights * (
        np.exp(-(gaps**2) / (2 * mixtures.variances)) / np.sqrt(2 * np.pi * mixtures.variances)
    ).prod(2)
    return np.add.reduceat(each, mixtures.offsets[:-1], axis=1)


@pytest.mark.parametrize("frames", [0, 1, 24])
def test_scores_are_the_mixture_densities_of_the_live_voice_sets(frames):
    random = np.random.default_rng(frames)
    mixtures, features = random_mixtures(random), random.normal(0, 2, (frames, 4)).astype(np.float32)
    scores = GaussianScorer((mixtures, mixtures)).score(features, [1])
    assert scores[:, 12:] == pytest.approx(np.log(densities(features, mixtures)), abs=0.01)
    assert (scores[:, :12] == np.float32(UNSCORED)).all()


@pytest.mark.parametrize("viterbi", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_occupancy_agrees_with_listing_every_path(seed, viterbi):
    random, frames = np.random.default_rng(seed), 6
    hmnet, mixtures = random_hmnet(random, right_context=True), random_mixtures(random)
    features, labels = random.normal(0, 1, (frames + 1, 4)).astype(np.float32), np.zeros(2, LABEL)
    labels[:] = [(0, frames, 1, 1, 2, 3, 0), (frames, frames + 1, 1, 1, 2, 3, 0)]
    states = [state for state in hmnet.paths[hmnet.triphones[1, 2, 3]] if state >= 0]
    likelihoods, paths = densities(features, mixtures), {}
    for moves in (moves for moves in product(range(3), repeat=frames) if sum(moves) == len(states) and moves[-1]):
        places = np.cumsum([0, *moves[:-1]])
        visited = np.take(states, places)
        paths[moves] = places, (likelihoods[range(frames), visited] * np.exp(hmnet.transitions[visited, moves])).prod()
    if viterbi:
        paths = dict([max(paths.items(), key=lambda path: path[1][1])])
    total, posteriors, counts = sum(weight for _, weight in paths.values()), np.zeros((frames, 4)), np.zeros((4, 3))
    for moves, (places, weight) in paths.items():
        posteriors[range(frames), places] += weight / total
        np.add.at(counts, (places, list(moves)), weight / total)

    found, summed = occupancy(expand(features), labels, hmnet, mixtures, viterbi=viterbi), np.zeros((frames, 4))
    np.add.at(summed, (found.shares["frame"], found.shares["place"]), found.shares["weight"])
    assert found.likelihoods == pytest.approx([np.log(total), 0], abs=0.01)
    assert found.moves[0] == pytest.approx(counts, abs=0.01)
    assert summed == pytest.approx(posteriors, abs=0.07)  # small shares are left out
    assert found.places.tolist() == [*posteriors.argmax(axis=1), -1]
