"""Static features of every recording and its varied copies, kept on disk shard by shard."""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
import soxr
from numpy.lib.stride_tricks import sliding_window_view

from hmnet._util.arrays import Floats, Ints, Records, offsets_of
from hmnet.acoustic.gmm.gaussian import expand
from hmnet.acoustic.gmm.occupancy import LABEL, label_frames
from hmnet.frontend.features import FrontEnd
from hmnet.frontend.mean import MeanSettings, speech_mean
from hmnet.frontend.spectra import FeatureConfig
from hmnet.lm.transcript import Transcript
from hmnet.text.terms import Entry
from hmnet_training.corpus.noise import add_noise, background
from hmnet_training.corpus.pronouncer import Words
from hmnet_training.corpus.shards import SAMPLE_RATE, Clip, Corpus, load_clips
from hmnet_training.gaussian.settings import Copy
from hmnet_training.jobs import Workspace, each, restore, save

VOICES = ("pooled", "male", "female")
REACH = 4  # frames on each side that deltas and LDA see
_FEMALE_TO_MALE_FORMANTS = 1.16
_LABELS_AT_ONCE = 1500


class Take(NamedTuple):
    """One version of one recording."""

    name: str
    start: int  # in the shard's frames
    stop: int
    speaker: str
    voice: int  # into VOICES; 0 where it is not known
    weight: float
    transcript: Transcript
    phones: Ints  # the first pronunciation
    triphones: Ints  # (n, 3): every one that an alignment could use

    def labels(self, phones: Sequence[int], frames: Sequence[float]) -> Records:
        """Make labels from phones, and the frames of the take at which each starts and the last ends."""
        labels, places = np.zeros(len(phones), LABEL), np.clip(np.rint(frames) + self.start, self.start, self.stop)
        labels["start"], labels["stop"] = places[:-1], places[1:]
        labels["centre"], labels["voice"], labels["weight"] = phones, self.voice, self.weight
        labels["left"][1:], labels["right"][:-1] = phones[:-1], phones[1:]
        return labels[labels["stop"] > labels["start"]]


class LabelledSpeech(Protocol):
    def batches(self, transform: Floats) -> Iterator[tuple[Floats, Records]]:
        """Yield rows [x, x**2, 1] and the labels that lie in them, a few minutes at a time."""


@dataclass(frozen=True)
class Shard:
    """A file of features, a file of takes, and their latest alignment."""

    path: Path
    labels: Records | None = None
    voice: int = 0  # unless 0, it holds only the takes of this voice

    def statics(self) -> Floats:
        statics: Floats = np.load(self.path.with_suffix(".npy"), mmap_mode="r")
        return statics

    def takes(self) -> list[Take]:
        takes: list[Take] = restore(self.path)
        return [take for take in takes if self.voice in (0, take.voice)]

    def labelled(self, parts: Iterable[Records]) -> "Shard":
        return replace(self, labels=np.concatenate([np.empty(0, LABEL), *parts]))

    def only(self, voice: str = "pooled", least_frames: int = 0) -> "Shard":
        assert self.labels is not None
        labels, number = self.labels, VOICES.index(voice)
        kept = (labels["stop"] - labels["start"] >= least_frames) & ((labels["voice"] == number) | (number == 0))
        return Shard(self.path, labels[kept], number or self.voice)

    def labels_in(self, take: Take) -> Records:
        assert self.labels is not None
        return self.labels[slice(*np.searchsorted(self.labels["start"], [take.start, take.stop]))]

    def batches(self, transform: Floats) -> Iterator[tuple[Floats, Records]]:
        return ((expand(spliced @ transform.T), labels) for spliced, labels in self.spliced_batches())

    def spliced_batches(self) -> Iterator[tuple[Floats, Records]]:
        """Only labelled frames are given, and the labels are renumbered to suit."""
        assert self.labels is not None
        windows = _windows(self.statics())
        for first in range(0, len(self.labels), _LABELS_AT_ONCE):
            labels = self.labels[first : first + _LABELS_AT_ONCE].copy()
            spliced, offsets = windows[label_frames(labels)[0] - REACH], offsets_of(labels["stop"] - labels["start"])
            labels["start"], labels["stop"] = offsets[:-1], offsets[1:]
            yield spliced, labels


def join_batches(batches: Iterable[tuple[Floats, Records]]) -> tuple[Floats, Records]:
    frames, labels = (np.concatenate(parts) for parts in zip(*batches, strict=True))
    offsets = offsets_of(labels["stop"] - labels["start"])
    labels["start"], labels["stop"] = offsets[:-1], offsets[1:]
    return frames, labels


def splice(statics: Floats, start: int, stop: int) -> Floats:
    """Return each frame with its neighbours. Takes are padded, so the neighbours are always there."""
    return np.ascontiguousarray(_windows(statics[start - REACH : stop + REACH]))


def _windows(statics: Floats) -> Floats:
    size = statics.shape[1]
    return sliding_window_view(np.asarray(statics).reshape(-1), min((2 * REACH + 1) * size, statics.size))[::size]


def delta_transform(size: int, deltas: int) -> Floats:
    """Return the map to statics and deltas. First deltas alone are the report's, under a triangular window."""
    times = np.arange(-REACH, REACH + 1)
    triangular = times * (REACH + 1 - np.abs(times))
    slope = np.arange(-2, 3) / 10
    windows = [triangular / (triangular @ times)] if deltas == 1 else [np.pad(slope, 2), np.convolve(slope, slope)]
    return np.kron(np.array([times == 0, *windows]), np.eye(size)).astype(np.float32)


def prepare_features(
    work: Workspace,
    corpus: Corpus,
    analysis: FeatureConfig,
    mean: MeanSettings | None,
    copies: Sequence[Copy] = (),
    speaker_minutes: float = 1e6,
) -> tuple[FrontEnd, list[Shard]]:
    front_end = FrontEnd(analysis, mean, work.step(prior_mean, corpus, analysis, mean.emphasis) if mean else None)
    return front_end, stored_features(work, corpus, front_end, copies, speaker_minutes)


def stored_features(
    work: Workspace, corpus: Corpus, front_end: FrontEnd, copies: Sequence[Copy], speaker_minutes: float
) -> list[Shard]:
    inputs = (corpus, front_end, tuple(copies), speaker_minutes)
    return work.step(extract_features, *inputs, work.folder_for(*inputs))


def prior_mean(corpus: Corpus, analysis: FeatureConfig, emphasis: float) -> Floats:
    """Return the typical mean of a recording."""
    means = []
    for clip in load_clips(corpus.shards[0])[:300]:
        statics = FrontEnd(analysis).features(_at_rate(clip.samples, analysis.sample_rate))
        if len(statics):
            means.append(speech_mean(statics, emphasis))
    return np.asarray(np.mean(means, axis=0, dtype=np.float64), np.float32)


def speaker_weights(corpus: Corpus, minutes: float) -> dict[str, float]:
    """Keep any one voice from dominating: beyond `minutes`, its total weight grows as a square root."""
    return {
        name: min(1, (60 * minutes / (seconds or 1)) ** 0.5) for name, seconds in corpus.speaker_seconds.items() if name
    }


def extract_features(
    corpus: Corpus, front_end: FrontEnd, copies: Sequence[Copy], speaker_minutes: float, folder: Path
) -> list[Shard]:
    """Return a shard for each of the corpus's, then as many again for each copy."""
    weights = speaker_weights(corpus, speaker_minutes)
    jobs = [(clips, folder / clips.stem) for clips in corpus.shards]
    shards = list(each(_extract_shard, jobs, corpus.phones, front_end, [Copy(), *copies], weights))
    return [versions[copy] for copy in range(len(copies) + 1) for versions in shards]


def _extract_shard(
    job: tuple[Path, Path],
    phone_set: Sequence[str],
    front_end: FrontEnd,
    copies: Sequence[Copy],
    weights: dict[str, float],
) -> list[Shard]:
    clips, shards = load_clips(job[0]), []
    scripts = [_script(clip.words, phone_set) for clip in clips]
    for number, copy in enumerate(copies):
        takes, statics, frame = [], [], 0
        for clip, script in zip(clips, scripts, strict=True):
            random = np.random.default_rng([zlib.crc32(clip.utterance.id.encode()), number])
            features, voice = _vary(clip, copy, front_end, random)
            statics.append(np.pad(features, ((REACH, REACH), (0, 0)), "edge" if len(features) else "constant"))
            weight, start = weights.get(clip.utterance.speaker, 1.0), frame + REACH
            takes.append(
                Take(
                    f"{clip.utterance.id} ({clip.utterance.origin})",
                    start,
                    start + len(features),
                    clip.utterance.speaker,
                    voice,
                    weight,
                    *script,
                )
            )
            frame += len(statics[-1])
        shards.append(Shard(job[1].with_name(f"{job[1].name}-{number}.takes")))
        np.save(shards[-1].path.with_suffix(".npy"), np.concatenate(statics))
        save(takes, shards[-1].path)
    return shards


def _vary(clip: Clip, copy: Copy, front_end: FrontEnd, random: np.random.Generator) -> tuple[Floats, int]:
    samples, voice = clip.samples, VOICES.index(clip.utterance.gender or "pooled")
    warp, tempo = 1 + copy.warp * random.uniform(-1, 1), 1 + copy.tempo * random.uniform(-1, 1)
    if copy.voice == "other" and voice:
        warp, voice = warp * _FEMALE_TO_MALE_FORMANTS ** (1 if voice == 1 else -1), 3 - voice
    if random.random() < copy.noise:
        margins = random.integers(0, SAMPLE_RATE // 4, 2)
        samples = np.pad(samples, margins)
        samples = add_noise(samples, background(len(samples), random), random.uniform(15, 35))
    # Playing faster raises the spectrum; a shorter frame shift then restores the tempo.
    analysis, warp = front_end.analysis, round(warp, 2)
    shift = round(analysis.shift * tempo / warp)
    varied = replace(front_end, analysis=analysis.model_copy(update={"shift": shift}))
    return varied.features(_at_rate(samples, round(analysis.sample_rate / warp))), voice


def _at_rate(samples: Floats, rate: int) -> Floats:
    return samples if rate == SAMPLE_RATE else soxr.resample(samples, SAMPLE_RATE, rate)


def _script(words: Words, phone_set: Sequence[str]) -> tuple[Transcript, Ints, Ints]:
    """Return the last fields of a `Take`."""
    transcript, ways = Transcript(words, phone_set), defaultdict[Entry, list[list[int]]](list)
    [lexicon] = transcript.lexicons
    for entry, (start, stop) in zip(lexicon.entries(phone_set), pairwise(lexicon.phone_starts), strict=True):
        ways[entry].append(lexicon.phones[start:stop].tolist())
    spelled = [[[0]], *([phones for entry in word for phones in ways[entry]] for word in words), [[0]]]
    triphones = {(0, 0, 0)}
    for before, variants, after in zip(spelled, spelled[1:], spelled[2:], strict=False):
        for left in {0, *(phones[-1] for phones in before)}:
            for right in {0, *(phones[0] for phones in after)}:
                for phones in variants:
                    triphones.update(zip([left, *phones], phones, [*phones[1:], right], strict=False))
    first = [phone for variants in spelled[1:-1] for phone in variants[0]]
    return transcript, np.array(first, np.int32), np.array(sorted(triphones), np.int32)
