from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from hmnet._util.arrays import offsets_of
from hmnet.acoustic.gmm.gaussian import GaussianScorer, Mixtures, expand
from hmnet.acoustic.gmm.occupancy import LABEL, occupancy
from hmnet.acoustic.scorer import UNSCORED
from hmnet.acoustic.topology import HMnet
from hmnet.adaptation.fmllr import estimate_fmllr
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


@pytest.mark.parametrize("seed", range(3))
def test_factors_score_as_the_full_covariances_that_they_stand_for(seed):
    random = np.random.default_rng(seed)
    mixtures, features = random_mixtures(random, size=6), random.normal(0, 2, (9, 6)).astype(np.float32)
    loadings = random.uniform(-0.6, 0.6, (len(mixtures.weights), 2, 6)).astype(np.float32)
    expected = []
    for weight, mean, variances, own in zip(
        mixtures.weights, mixtures.means, mixtures.variances, loadings, strict=True
    ):
        correlations = own.T @ own + (1 - np.trace(own.T @ own) / 6) * np.eye(6)
        covariance, gaps = correlations * np.sqrt(np.outer(variances, variances)), features - mean
        distances = (gaps @ np.linalg.inv(covariance) * gaps).sum(axis=1)
        expected.append(np.log(weight) - (distances + np.linalg.slogdet(2 * np.pi * covariance)[1]) / 2)
    found = replace(mixtures, loadings=loadings).densities(expand(features).T)
    assert found == pytest.approx(np.array(expected), abs=0.001)


@pytest.mark.parametrize("loading", [1, np.nan])
def test_factors_that_leave_no_variance_are_refused(loading):
    mixtures = random_mixtures(np.random.default_rng(0))
    normalised = replace(mixtures, loadings=np.full((len(mixtures.weights), 1, 4), loading))
    with pytest.raises(ValueError, match="factors"):
        GaussianScorer.from_arrays(GaussianScorer((mixtures,), normalised=normalised).to_arrays(), 1, 12, 4)


@pytest.mark.parametrize("seed", range(3))
def test_fmllr_undoes_an_affine_map(seed):
    random, count = np.random.default_rng(seed), 40_000
    means, variances = random.normal(0, 2, (12, 4)), random.uniform(0.5, 2, (12, 4))
    mixtures = Mixtures(offsets_of(np.ones(12)), *(a.astype(np.float32) for a in (np.ones(12), means, variances)))
    paths = np.array([[state, -1, -1, -1] for state in range(12)], np.int32)
    hmnet, labels = HMnet.without_context(paths, np.log(np.full((12, 3), 1 / 3, np.float32))), np.zeros(count, LABEL)
    labels["start"], labels["stop"], labels["weight"] = range(count), range(1, count + 1), 1
    labels["centre"] = random.integers(0, 12, count)
    clean = random.normal(means[labels["centre"]], np.sqrt(variances)[labels["centre"]])
    heard = (clean @ (np.eye(4) + random.uniform(-0.3, 0.3, (4, 4))) + random.normal(0, 1, 4)).astype(np.float32)
    transform = estimate_fmllr(heard, labels, hmnet, mixtures)
    assert np.abs(heard @ transform[:-1] + transform[-1] - clean).mean() < 0.04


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
