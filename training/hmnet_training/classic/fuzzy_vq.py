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
    codes: Doubles  # (states, the codes of all codebooks)
    moves: Doubles


def train_fuzzy_vq(work: Workspace, corpus: Corpus, aligner: Trained, settings: FuzzyVqSettings) -> Acoustics:
    front_end, shards = labelled_features(work, corpus, aligner, settings.analysis, settings.mean)
    transform = delta_transform(settings.analysis.size, 1)
    hmnet = initial_hmnet(corpus.phones, Topology(start="phones"))
    scorer = work.step(design_codebooks, shards, transform, settings.codes, hmnet.state_count)
    scorer, hmnet = work.step(fit_tables, shards, transform, scorer, hmnet, settings.passes)
    return Acoustics(replace(front_end, transform=transform), hmnet, FuzzyVq(), scorer.to_arrays())


def design_codebooks(shards: Sequence[Shard], transform: Floats, sizes: Sequence[int], states: int) -> FuzzyVqScorer:
    frames, size = (
        np.concatenate(list(each(_sample, shards, transform, _SAMPLE // len(shards) + 1))),
        len(transform) // 2,
    )
    books = []
    for columns, count in zip((range(1, size), range(size + 1, 2 * size), [size]), sizes, strict=True):
        moments = quantize(frames[:, columns], count, scaled=False)
        codes = mean_and_variance(moments[moments[:, -1] > 0])[0].astype(np.float32)
        books.append(
            Codebook(np.array(columns, np.int32), codes, as_probabilities(np.ones((states, len(codes)), np.float32)))
        )
    return FuzzyVqScorer(tuple(books))


def fit_tables(
    shards: Sequence[Shard], transform: Floats, scorer: FuzzyVqScorer, hmnet: HMnet, passes: int
) -> tuple[FuzzyVqScorer, HMnet]:
    for _ in range(passes):
        counts = total(each(_count, shards, transform, scorer, hmnet))
        ends = np.cumsum([len(book.codes) for book in scorer.codebooks])
        tables = map(as_probabilities, np.hsplit(counts.codes.astype(np.float32), ends[:-1]))
        scorer = FuzzyVqScorer(
            tuple(book._replace(tables=own) for book, own in zip(scorer.codebooks, tables, strict=True))
        )
        hmnet = replace(hmnet, transitions=fit_transitions(counts.moves[:-1], np.zeros(hmnet.state_count, bool)))
    return scorer, hmnet


def _sample(shard: Shard, transform: Floats, count: int) -> Floats:
    frames = np.concatenate([transform[:0, : len(transform)], *(x @ transform.T for x, _ in shard.spliced_batches())])
    return np.asarray(np.random.default_rng(0).permutation(frames)[:count])


def _count(shard: Shard, transform: Floats, scorer: FuzzyVqScorer, hmnet: HMnet) -> _Counts:
    books = scorer.codebooks
    found = _Counts(np.zeros(np.hstack([book.tables for book in books]).shape), np.zeros((hmnet.state_count + 1, 3)))
    for spliced, labels in shard.spliced_batches():
        memberships = [book.memberships(spliced @ transform.T) for book in books]
        likelihoods = [own @ book.tables.T for own, book in zip(memberships, books, strict=True)]
        posteriors, moves = state_occupancy(np.log(np.prod(likelihoods, axis=0)), labels, hmnet)
        parts = zip(books, memberships, likelihoods, strict=True)
        found.codes[:] += np.hstack([book.tables * ((posteriors / odds).T @ own) for book, own, odds in parts])
        np.add.at(found.moves, label_states(hmnet, labels), moves)
    return found
