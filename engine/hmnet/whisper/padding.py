"""The padding that Whisper expects after a clip, summarised by a few weighted keys and values for each head.

Without its padding Whisper repeats itself or invents text. The padding's keys and values hardly depend on the speech
before them, so they are computed once, after a reference clip, and clustered.
"""

import numpy as np

from hmnet._util.arrays import Arrays, Floats, Ints, squared_distances
from hmnet.whisper.shape import FRAME_RATE, HEAD_SIZE, WINDOW_FRAMES

_ROUNDS = 6  # of k-means
_TINY = np.float32(1e-30)
_RIDGE = 0.05  # the share of the metric that does not come from the reference's queries


def summarize(queries: Floats, keys: Floats, values: Floats, speech: int, count: int) -> Arrays:
    """Cluster the positions after the first `speech` of a whole window. All three are (heads, positions, HEAD_SIZE).

    Return `count` keys and values for each head, and log weights shaped (seconds, heads, count): a longer clip leaves
    fewer positions to the padding.
    """
    by_head = [_summarize_head(*head, speech, count) for head in zip(queries, keys, values, strict=True)]
    centroids, means, log_weights = zip(*by_head, strict=True)
    return {
        "padding.keys": np.stack(centroids),
        "padding.values": np.stack(means),
        "padding.log_weights": np.stack(log_weights, axis=1),
    }


def no_padding(heads: int) -> Arrays:
    """For clips that fill the window themselves."""
    nothing = np.zeros((heads, 0, HEAD_SIZE), np.float32)
    log_weights = np.zeros((WINDOW_FRAMES // FRAME_RATE + 1, heads, 0), np.float32)
    return {"padding.keys": nothing, "padding.values": nothing, "padding.log_weights": log_weights}


def attention_bias(log_weights: Floats, frames: int) -> Floats:
    """Return what to add to the logits of a clip's keys and then the padding's, shaped (heads, 1, keys)."""
    padding = log_weights[round(frames / FRAME_RATE)]
    return np.pad(padding, [(0, 0), (frames, 0)])[:, None]


def _summarize_head(queries: Floats, keys: Floats, values: Floats, speech: int, count: int) -> tuple[Floats, ...]:
    queries = queries * np.float32(HEAD_SIZE**-0.5)
    logits = queries @ keys.T
    log_totals = _log_sum_exp(logits, axis=1)[:, None]
    mass = np.exp(_log_sum_exp(logits[:, speech:] - log_totals, axis=0).clip(-40))  # the attention that each one gets
    keys = keys[speech:]
    values = values[speech:]

    clusters = _cluster(keys @ _metric(queries), mass, count)
    members = (clusters == np.arange(count)[:, None]) * mass  # (count, positions)
    shares = members / np.maximum(members.sum(axis=1, keepdims=True), _TINY)
    centroids = shares @ keys

    # Each centroid is weighted so that it draws as much of the reference's attention as its members did.
    log_drawn = _log_sum_exp(queries @ centroids.T - log_totals, axis=0)
    firsts = np.arange(0, WINDOW_FRAMES + 1, FRAME_RATE)
    remaining = np.arange(speech, WINDOW_FRAMES) >= firsts[:, None]  # (seconds, positions)
    remaining_mass = remaining.astype(np.float32) @ members.T
    log_weights = np.where(remaining_mass > 0, np.log(remaining_mass + _TINY) - log_drawn, -np.inf)
    return centroids, shares @ values, log_weights.astype(np.float32)


def _metric(queries: Floats) -> Floats:
    """Return a map of keys after which their distances are the differences that they make to logits."""
    moments = queries.T.astype(np.float64) @ queries / len(queries)
    ridge = _RIDGE * np.trace(moments) / HEAD_SIZE * np.eye(HEAD_SIZE)
    return np.asarray(np.linalg.cholesky(moments + ridge), np.float32)


def _cluster(points: Floats, weights: Floats, count: int) -> Ints:
    """Weighted k-means. It starts from the heaviest point, and adds whichever is then served worst."""
    seeds = [int(weights.argmax())]
    distances = np.full(len(points), np.inf, np.float32)
    while len(seeds) < count:
        distances = np.minimum(distances, ((points - points[seeds[-1]]) ** 2).sum(axis=1))
        seeds.append(int((weights * distances).argmax()))
    centres = points[seeds]
    for _ in range(_ROUNDS):
        clusters = squared_distances(points, centres).argmin(axis=1)
        members = (clusters == np.arange(count)[:, None]) * weights
        centres = members @ points / np.maximum(members.sum(axis=1, keepdims=True), _TINY)
    return np.asarray(clusters, np.int32)


def _log_sum_exp(x: Floats, axis: int) -> Floats:
    peaks = x.max(axis=axis, keepdims=True)
    return np.asarray(np.log(np.exp(x - peaks).sum(axis=axis)) + peaks.squeeze(axis))
