"""Training small networks as a scorer, with one output for each phone."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from hmnet._util.arrays import Doubles, Floats
from hmnet._util.files import whole_file
from hmnet.acoustic.gmm.gaussian import expand
from hmnet.acoustic.gmm.occupancy import add_rows, label_frames
from hmnet.acoustic.topology import MAX_PATH, HMnet
from hmnet.classic.hybrid import PHONE_PARTS, Hybrid, HybridScorer, with_spread
from hmnet.classic.segment_mapping import phone_parts
from hmnet.errors import InputError
from hmnet_training.acoustics import Acoustics
from hmnet_training.classic.frame_table import FrameTable
from hmnet_training.classic.settings import HybridSettings
from hmnet_training.corpus.shards import Corpus
from hmnet_training.gaussian.alignment import align_with
from hmnet_training.gaussian.estimation import mean_and_variance
from hmnet_training.gaussian.features import VOICES, Shard, Take
from hmnet_training.gaussian.pipeline import Trained, labelled_features
from hmnet_training.jobs import Workspace, each, total

_ALIGNING_WEIGHT = 2


def train_hybrid(work: Workspace, corpus: Corpus, aligner: Trained, settings: HybridSettings) -> Acoustics:
    front_end, shards = labelled_features(work, corpus, aligner, settings.analysis, settings.mean)
    hmnet = repeating_hmnet(len(corpus.phones), settings.least_frames)
    voices = VOICES if settings.by_gender else VOICES[:1]
    for _ in range(settings.realignments):
        scorer = _fit_scorer(work, shards, hmnet.state_count, settings, VOICES[:1])
        shards = work.step(realign, shards, hmnet, scorer)
    scorer = _fit_scorer(work, shards, hmnet.state_count, settings, voices)
    return Acoustics(front_end, hmnet, Hybrid(nets=settings.nets, spread=settings.spread), scorer.to_arrays(), voices)


def realign(shards: Sequence[Shard], hmnet: HMnet, scorer: HybridScorer) -> list[Shard]:
    return align_with(shards, hmnet, partial(_scores, scorer), _ALIGNING_WEIGHT)[0]


def _scores(scorer: HybridScorer, shard: Shard) -> Iterator[tuple[Take, Floats]]:
    statics = shard.statics()
    return ((take, scorer.start().score(statics[take.start : take.stop], [0], last=True)) for take in shard.takes())


def repeating_hmnet(phones: int, least_frames: int) -> HMnet:
    """A path passes through its phone's one state several times, which sets the shortest that it can be."""
    paths = np.where(np.arange(MAX_PATH) < least_frames, np.arange(phones)[:, None], -1).astype(np.int32)
    stay_step_skip = np.array([np.log(0.6), np.log(0.4), -np.inf], np.float32)
    return HMnet.without_context(paths, np.tile(stay_step_skip, (phones, 1)))


def _fit_scorer(
    work: Workspace, shards: Sequence[Shard], phones: int, settings: HybridSettings, voices: Sequence[str]
) -> HybridScorer:
    from hmnet_training.classic.perceptrons import fit_net

    moments = work.step(measure_parts, shards, phones)
    mean, variance = mean_and_variance(moments.sum(axis=0))
    standard = np.array([mean, np.sqrt(variance) + 1e-4], np.float32)
    weights = []
    for voice in voices:
        inputs = ([shard.only(voice) for shard in shards], standard, settings.spread, settings.practice.share)
        frames = work.step(lay_out_frames, *inputs, work.folder_for(lay_out_frames, *inputs))
        weights.append(tuple(work.step(fit_net, frames, net, phones, settings.practice) for net in settings.nets))
    counts = moments[:, -1].reshape(phones, PHONE_PARTS).sum(axis=1)
    log_priors = settings.prior_weight * np.log(np.maximum(counts / counts.sum(), 1e-3)).astype(np.float32)
    reference = ((mean_and_variance(moments)[0] - standard[0]) / standard[1]).astype(np.float32)
    return HybridScorer(settings.nets, tuple(weights), log_priors, standard, reference, settings.spread)


def measure_parts(shards: Sequence[Shard], phones: int) -> Doubles:
    return total(each(_measure_parts, shards, phones))


def _measure_parts(shard: Shard, phones: int) -> Doubles:
    assert shard.labels is not None
    expanded = expand(shard.statics())
    frames, parts = phone_parts(shard.labels)
    moments = np.zeros((phones * PHONE_PARTS, expanded.shape[1]))
    add_rows(moments, parts, expanded, frames, np.ones(len(frames), np.float32))
    return moments


def lay_out_frames(shards: Sequence[Shard], standard: Floats, spread: bool, share: float, folder: Path) -> FrameTable:
    """Write the labelled frames end to end."""
    mean, deviation = standard
    path = folder / "frames"
    with whole_file(path, private=True) as file:
        for shard in shards:
            statics = shard.statics()
            for take in shard.takes()[:: round(1 / share)]:
                features = (statics[take.start : take.stop] - mean) / deviation
                if spread:
                    features = with_spread(features, np.zeros((3, len(mean))))
                labels = shard.labels_in(take)
                frames, owners = label_frames(labels)
                file.write(np.column_stack([features[frames - take.start], labels["centre"][owners]]).tobytes())
        if not file.tell():
            raise InputError("nets for each sex need speech of both")
    input_size = 2 * len(mean) if spread else len(mean)
    return FrameTable(path, input_size + 1)
