"""Adapting fuzzy-VQ HMMs. The papers pair two speakers' frames by DTW; here a frame is paired with its state."""

import numpy as np

from hmnet._util.arrays import Floats, Records, squared_distances
from hmnet.acoustic.gmm.occupancy import state_occupancy
from hmnet.acoustic.topology import HMnet
from hmnet.adaptation.fitting import Adapter
from hmnet.adaptation.vfs import LEAST_COUNT, PRIOR_FRAMES, smooth_field
from hmnet.classic.fuzzy_vq import Codebook, FuzzyVqScorer, as_probabilities
from hmnet.options import Method

_PASSES = 3
_HISTOGRAM_PRIOR = 5  # frames in which each code is paired with itself


def adapt_codebooks(
    scorer: FuzzyVqScorer, features: Floats, labels: Records, hmnet: HMnet, method: Method
) -> FuzzyVqScorer:
    adapted = scorer
    for _ in range(_PASSES):
        states, _ = state_occupancy(adapted.score(features), labels, hmnet)
        if method == "codebook-mapping":
            adapted = FuzzyVqScorer(tuple(_map_codebook(book, features, states) for book in scorer.codebooks))
        else:
            adapted = FuzzyVqScorer(tuple(_move_codes(book, features, states) for book in adapted.codebooks))
    return adapted


ADAPTER = Adapter(("all", "codebook-mapping", "map-vfs"), adapt_codebooks)


def _map_codebook(book: Codebook, features: Floats, states: Floats) -> Codebook:
    """Give the speaker a codebook, and rewrite the tables through its histogram against the old one (Shikano, 1986)."""
    memberships = book.memberships(features)
    totals = memberships.sum(axis=0)[:, None] + 1
    speakers_book = book._replace(codes=(memberships.T @ features[:, book.columns] + book.codes) / totals)
    histogram = _paired_codes(book, features, states).T @ speakers_book.memberships(features)
    histogram += _HISTOGRAM_PRIOR * speakers_book.memberships(_as_features(book, features.shape[1]))
    return speakers_book._replace(tables=as_probabilities(book.tables @ as_probabilities(histogram)))


def _move_codes(book: Codebook, features: Floats, states: Floats) -> Codebook:
    """Move the codes along the smoothed field of their transfer vectors (Hattori and Sagayama, 1992)."""
    pairs = _paired_codes(book, features, states)
    counts = pairs.sum(axis=0)[:, None]
    transfers = (pairs.T @ features[:, book.columns] - counts * book.codes) / (counts + PRIOR_FRAMES)
    observed = counts[:, 0] > LEAST_COUNT
    scaled = book.codes / (book.codes.std(axis=0).mean() + 1e-6)
    return book._replace(codes=book.codes + smooth_field(scaled, scaled[observed], transfers[observed]))


def _paired_codes(book: Codebook, features: Floats, states: Floats) -> Floats:
    """Return the codes that the model's speaker would have used for each frame: those of its state that lie near."""
    distances = squared_distances(features[:, book.columns], book.codes)
    nearest = distances.min(axis=1, keepdims=True)
    weights = (states @ book.tables) * np.exp((nearest - distances) / (nearest.mean() + 1e-6))
    return np.asarray(weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-20))


def _as_features(book: Codebook, dimension: int) -> Floats:
    """Return the codes as whole feature vectors, with zeros in the other columns."""
    return book.codes @ np.eye(dimension, dtype=np.float32)[book.columns]
