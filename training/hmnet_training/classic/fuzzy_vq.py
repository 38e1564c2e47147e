"""Training the fuzzy-VQ HMM: codebooks by k-means, then Baum-Welch within the labels."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hmnet._util.arrays import Doubles, Floats
from hmnet.acoustic.gmm.occupancy import label_states, state_occupancy
from hmnet.acoustic.topology import HMnet
from hmnet.classic.fuzzy_vq import Codebook, FuzzyVq, FuzzyVqScorer, as_probabilities
from hmnet_training.acoustics import Acoustics
from hmnet_training.classic.settings import FuzzyVqSettings
from hmnet_training.corpus.shards import Corpus
from hmnet_training.gaussian.codebooks import quantize
from hmnet_training.gaussian.estimation import fit_transitions, mean_and_variance
from hmnet_training.gaussian.features import Shard, delta_transform
from hmnet_training.gaussian.pipeline import Trained, labelled_features
from hmnet_training.gaussian.settings import Topology
from hmnet_training.gaussian.sss import initial_hmnet
from hmnet_training.jobs import Workspace, each, total

_SAMPLE = 40_000  # frames for k-means


class _Counts(NamedTuple):
    """Expected counts, from one pass of Baum-Welch."""

    codes: Doubles  # (states, the codes of all codebooks)
    moves: Doubles  # (states + 1, 3); the last row takes the padding of paths


def train_fuzzy_vq(work: Workspace, corpus: Corpus, aligner: Trained, settings: FuzzyVqSettings) -> Acoustics:
    front_end, shards = labelled_features(work, corpus, aligner, settings.analysis, settings.mean)
    transform = delta_transform(settings.analysis.size, 1)
    hmnet = initial_hmnet(corpus.phones, Topology(start="phones"))
    scorer = work.step(design_codebooks, shards, transform, settings.codes, hmnet.state_count)
    scorer, hmnet = work.step(fit_tables, shards, transform, scorer, hmnet, settings.passes)
    return Acoustics(replace(front_end, transform=transform), hmnet, FuzzyVq(), scorer.to_arrays())


def design_codebooks(shards: Sequence[Shard], transform: Floats, sizes: Sequence[int], states: int) -> FuzzyVqScorer:
    frames = np.concatenate(list(each(_sample, shards, transform, _SAMPLE // len(shards) + 1)))
    static_count = len(transform) // 2
    cepstrum = range(1, static_count)
    delta_cepstrum = range(static_count + 1, 2 * static_count)
    delta_power = [static_count]
    books = []
    for columns, count in zip((cepstrum, delta_cepstrum, delta_power), sizes, strict=True):
        moments = quantize(frames[:, columns], count, scaled=False)
        codes = mean_and_variance(moments[moments[:, -1] > 0])[0].astype(np.float32)
        uniform = as_probabilities(np.ones((states, len(codes)), np.float32))
        books.append(Codebook(np.array(columns, np.int32), codes, uniform))
    return FuzzyVqScorer(tuple(books))


def fit_tables(
    shards: Sequence[Shard], transform: Floats, scorer: FuzzyVqScorer, hmnet: HMnet, passes: int
) -> tuple[FuzzyVqScorer, HMnet]:
    for _ in range(passes):
        counts = total(each(_count, shards, transform, scorer, hmnet))
        ends = np.cumsum([len(book.codes) for book in scorer.codebooks])
        by_book = zip(scorer.codebooks, np.hsplit(counts.codes.astype(np.float32), ends[:-1]), strict=True)
        scorer = FuzzyVqScorer(tuple(book._replace(tables=as_probabilities(codes)) for book, codes in by_book))
        hmnet = replace(hmnet, transitions=fit_transitions(counts.moves[:-1], np.zeros(hmnet.state_count, bool)))
    return scorer, hmnet


def _sample(shard: Shard, transform: Floats, count: int) -> Floats:
    no_frames = np.empty((0, len(transform)), np.float32)
    frames = np.concatenate([no_frames, *(spliced @ transform.T for spliced, _ in shard.spliced_batches())])
    return np.asarray(np.random.default_rng(0).permutation(frames)[:count])


def _count(shard: Shard, transform: Floats, scorer: FuzzyVqScorer, hmnet: HMnet) -> _Counts:
    books = scorer.codebooks
    code_count = sum(len(book.codes) for book in books)
    found = _Counts(np.zeros((hmnet.state_count, code_count)), np.zeros((hmnet.state_count + 1, 3)))
    for spliced, labels in shard.spliced_batches():
        memberships = [book.memberships(spliced @ transform.T) for book in books]
        likelihoods = [shares @ book.tables.T for shares, book in zip(memberships, books, strict=True)]
        posteriors, moves = state_occupancy(np.log(np.prod(likelihoods, axis=0)), labels, hmnet)
        by_book = []
        for book, shares, likelihood in zip(books, memberships, likelihoods, strict=True):
            by_book.append(book.tables * ((posteriors / likelihood).T @ shares))
        found.codes[:] += np.hstack(by_book)
        np.add.at(found.moves, label_states(hmnet, labels), moves)
    return found
