"""From aligned speech and a pretrained encoder to a network scorer's arrays."""

from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from hmnet.acoustic.network_weights import compress, fingerprint, read_whisper
from hmnet.acoustic.topology import HMnet
from hmnet.arrays import Arrays, Floats
from hmnet.audio.files import read_audio
from hmnet.audio.pcm import Resampler
from hmnet.errors import InputError
from hmnet.model.card import Network, Pretrained
from hmnet.model.pretrained import find_encoder
from hmnet_training.corpus.shards import SAMPLE_RATE, Corpus, load_clips
from hmnet_training.gaussian.features import Shard, speaker_weights
from hmnet_training.gaussian.pipeline import Trained
from hmnet_training.jobs import Workspace
from hmnet_training.neural.rows import Speech
from hmnet_training.neural.settings import NetworkSettings
from hmnet_training.neural.topology import entry_loop_hmnet


def require_torch() -> None:
    if find_spec("torch") is None:
        raise InputError("training a network needs torch: in hmnet's folder, pip install '.[neural]'")


def train_network(
    work: Workspace, corpus: Corpus, aligner: Trained, settings: NetworkSettings, corpora: Path
) -> tuple[Network, Arrays]:
    hmnet, pretrained = entry_loop_hmnet(len(corpus.phones)), _pretrained(settings)
    analysis = aligner.front_end.analysis
    frame_samples = analysis.shift * SAMPLE_RATE / analysis.sample_rate
    fitting = settings.model_copy(
        update={"prior_weight": 0, "noises": tuple(corpora / path for path in settings.noises)}
    )
    inputs = (corpus, aligner.originals, frame_samples, hmnet, fitting)
    weights, priors = work.step(fit_network, *inputs, work.folder_for(*inputs))
    weights["output.bias"] = weights["output.bias"] - settings.prior_weight * np.log(np.maximum(priors, 1e-4))
    needed = Pretrained(repository=settings.encoder, fingerprint=fingerprint(pretrained)) if settings.frozen else None
    return Network(shape=settings.shape, pretrained=needed), hmnet.to_arrays() | compress(weights)


def fit_network(
    corpus: Corpus, shards: Sequence[Shard], frame_samples: float, hmnet: HMnet, settings: NetworkSettings, folder: Path
) -> tuple[Arrays, Floats]:
    from hmnet_training.neural.fitting import fit

    speech = gather_speech(corpus, shards, frame_samples, settings.speaker_minutes, folder / "speech.pcm")
    weights, priors = fit(speech, read_noises(settings.noises), hmnet, _pretrained(settings), settings, folder)
    return weights, priors


def gather_speech(
    corpus: Corpus, shards: Sequence[Shard], frame_samples: float, speaker_minutes: float, path: Path
) -> Speech:
    """Put the clips that could be aligned into one file, which training reads from disk."""
    lengths, phones, starts, weights = [0], [], [], []
    by_speaker = speaker_weights(corpus, speaker_minutes)
    with path.open("wb") as file:
        for clips, shard in zip(corpus.shards, shards, strict=True):
            assert shard.labels is not None
            for clip, take in zip(load_clips(clips), shard.takes(), strict=True):
                labels = shard.labels[slice(*np.searchsorted(shard.labels["start"], [take.start, take.stop]))]
                if len(labels):
                    file.write(clip.pcm.tobytes())
                    lengths.append(len(clip.pcm))
                    phones.append(labels["centre"].astype(np.int32))
                    starts.append(((labels["start"] - take.start) * frame_samples).astype(np.int32))
                    weights.append(by_speaker.get(clip.utterance.speaker, 1))
    return Speech(np.memmap(path, np.int16, "r"), np.cumsum(lengths), phones, starts, np.array(weights, float))


def read_noises(paths: Sequence[Path]) -> Floats:
    noises = [Resampler(rate, SAMPLE_RATE).push(samples, last=True) for samples, rate in map(read_audio, paths)]
    return np.concatenate([noise / noise.std() for noise in noises] or [np.zeros(1, np.float32)])


def _pretrained(settings: NetworkSettings) -> Arrays:
    if not settings.encoder:
        return {}
    return read_whisper(find_encoder(settings.encoder, download=True, wanted_by="this recipe"), settings.shape.layers)
