"""Computing the static features of every recording and of its augmented copies."""

import io
import zlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise, product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soxr

from hmnet._util.arrays import Floats, Ints
from hmnet._util.files import write_whole
from hmnet.frontend.features import FrontEnd
from hmnet.frontend.mean import MeanSettings, speech_mean
from hmnet.frontend.spectra import FeatureConfig
from hmnet.lm.transcript import Transcript
from hmnet.text.terms import Entry
from hmnet_training.corpus.noise import add_noise, background
from hmnet_training.corpus.pronouncer import Words
from hmnet_training.corpus.shards import SAMPLE_RATE, Clip, Corpus, load_clips
from hmnet_training.gaussian.features import FEMALE, MALE, PAUSE_PHONE, REACH, VOICES, Shard, Take
from hmnet_training.gaussian.settings import Copy
from hmnet_training.jobs import Workspace, each, save

_FEMALE_TO_MALE_FORMANTS = 1.16
_CLIPS_FOR_PRIOR_MEAN = 300
_SNR_RANGE = (15, 35)  # decibels, in copies with noise
_LONGEST_MARGIN = SAMPLE_RATE // 4  # samples of noise alone, at each end of such a copy

Pronunciations = list[list[int]]  # of one word, in phone numbers


class _CompiledText(NamedTuple):
    """The fields of a `Take` that all copies of a recording share."""

    transcript: Transcript
    phones: Ints
    triphones: Ints


def prepare_features(
    work: Workspace,
    corpus: Corpus,
    config: FeatureConfig,
    mean: MeanSettings | None,
    copies: Sequence[Copy] = (),
    speaker_minutes: float = 1e6,
) -> tuple[FrontEnd, list[Shard]]:
    prior = work.step(prior_mean, corpus, config, mean.emphasis) if mean else None
    front_end = FrontEnd(config, mean, prior)
    return front_end, stored_features(work, corpus, front_end, copies, speaker_minutes)


def stored_features(
    work: Workspace, corpus: Corpus, front_end: FrontEnd, copies: Sequence[Copy], speaker_minutes: float
) -> list[Shard]:
    inputs = (corpus, front_end, tuple(copies), speaker_minutes)
    return work.step(extract_features, *inputs, work.folder_for(extract_features, *inputs))


def prior_mean(corpus: Corpus, config: FeatureConfig, emphasis: float) -> Floats:
    """Return the typical mean of a recording."""
    means = []
    for clip in load_clips(corpus.shards[0])[:_CLIPS_FOR_PRIOR_MEAN]:
        statics = FrontEnd(config).features(_at_rate(clip.samples, config.sample_rate))
        if len(statics):
            means.append(speech_mean(statics, emphasis))
    return np.asarray(np.mean(means, axis=0, dtype=np.float64), np.float32)


def extract_features(
    corpus: Corpus, front_end: FrontEnd, copies: Sequence[Copy], speaker_minutes: float, folder: Path
) -> list[Shard]:
    """Return a shard for each of the corpus's, then as many again for each copy."""
    weights = corpus.speaker_weights(speaker_minutes)
    versions = [Copy(), *copies]
    extracted = each(_extract_shard, corpus.shards, folder, corpus.phones, front_end, versions, weights)
    by_version = zip(*extracted, strict=True)
    return [shard for shards in by_version for shard in shards]


def _extract_shard(
    clips_file: Path,
    folder: Path,
    phone_set: Sequence[str],
    front_end: FrontEnd,
    versions: Sequence[Copy],
    speaker_weights: dict[str, float],
) -> list[Shard]:
    """Write a shard for each version of these clips."""
    clips = load_clips(clips_file)
    texts = [_compile_text(clip.words, phone_set) for clip in clips]
    shards = []
    for number, version in enumerate(versions):
        takes = []
        statics = []
        start = REACH
        for clip, text in zip(clips, texts, strict=True):
            utterance = clip.utterance
            random = np.random.default_rng([zlib.crc32(utterance.id.encode()), number])
            features, voice = _augmented_features(clip, version, front_end, random)
            stop = start + len(features)
            weight = speaker_weights.get(utterance.speaker, 1.0)
            takes.append(Take(utterance.description, start, stop, utterance.speaker, voice, weight, *text))
            statics.append(np.pad(features, ((REACH, REACH), (0, 0)), "edge" if len(features) else "constant"))
            start = stop + 2 * REACH
        path = folder / f"{clips_file.stem}-{number}.takes"
        buffer = io.BytesIO()  # numpy would report a full disk without its cause
        np.save(buffer, np.concatenate(statics))
        write_whole(path.with_suffix(".npy"), buffer.getvalue())
        shards.append(Shard(save(takes, path)))
    return shards


def _augmented_features(clip: Clip, copy: Copy, front_end: FrontEnd, random: np.random.Generator) -> tuple[Floats, int]:
    """Return the copy's static features, and the voice that it now has."""
    voice = VOICES.index(clip.utterance.gender or "pooled")
    warp = 1 + copy.warp * random.uniform(-1, 1)
    tempo = 1 + copy.tempo * random.uniform(-1, 1)
    if copy.voice == "other" and voice == MALE:
        warp *= _FEMALE_TO_MALE_FORMANTS
        voice = FEMALE
    elif copy.voice == "other" and voice == FEMALE:
        warp /= _FEMALE_TO_MALE_FORMANTS
        voice = MALE
    warp = round(warp, 2)

    samples = clip.samples
    if random.random() < copy.noise:
        samples = np.pad(samples, random.integers(0, _LONGEST_MARGIN, 2))
        samples = add_noise(samples, background(len(samples), random), random.uniform(*_SNR_RANGE))

    # Playing faster raises the spectrum; a shorter frame shift then restores the tempo.
    config = front_end.analysis
    shift = round(config.shift * tempo / warp)
    shifted = replace(front_end, analysis=config.model_copy(update={"shift": shift}))
    return shifted.features(_at_rate(samples, round(config.sample_rate / warp))), voice


def _at_rate(samples: Floats, rate: int) -> Floats:
    return samples if rate == SAMPLE_RATE else soxr.resample(samples, SAMPLE_RATE, rate)


def _compile_text(words: Words, phone_set: Sequence[str]) -> _CompiledText:
    transcript = Transcript(words, phone_set)
    [lexicon] = transcript.lexicons
    by_entry = defaultdict[Entry, Pronunciations](list)
    for entry, (start, stop) in zip(lexicon.entries(phone_set), pairwise(lexicon.phone_starts), strict=True):
        by_entry[entry].append(lexicon.phones[start:stop].tolist())

    def pronunciations_of(variants: Sequence[Entry]) -> Pronunciations:
        return [phones for entry in variants for phones in by_entry[entry]]

    pronounced = [pronunciations_of(variants) for variants in words]
    first = [phone for pronunciations in pronounced for phone in pronunciations[0]]
    return _CompiledText(transcript, np.array(first, np.int32), _possible_triphones(pronounced))


def _possible_triphones(words: Sequence[Pronunciations]) -> Ints:
    """Return the triphones of every pronunciation, with and without a pause between words: (n, 3)."""
    pause = [[PAUSE_PHONE]]
    padded = [pause, *words, pause]
    triphones = {(PAUSE_PHONE, PAUSE_PHONE, PAUSE_PHONE)}
    for before, word, after in zip(padded, padded[1:], padded[2:], strict=False):
        lefts = {PAUSE_PHONE, *(phones[-1] for phones in before)}
        rights = {PAUSE_PHONE, *(phones[0] for phones in after)}
        for left, phones, right in product(lefts, word, rights):
            triphones.update(zip([left, *phones], phones, [*phones[1:], right], strict=False))
    return np.array(sorted(triphones), np.int32)
