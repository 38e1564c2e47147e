"""From aligned speech and pretrained weights to a network scorer's arrays."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hmnet._util.arrays import Arrays, Floats
from hmnet.acoustic.neural.shape import LOG_MEL, STRIDE
from hmnet.acoustic.neural.weights import compress, fingerprint
from hmnet.audio.files import read_audio
from hmnet.audio.pcm import resample
from hmnet.frontend.features import FrontEnd
from hmnet.model.card import Network, Pretrained
from hmnet.model.loading import read_card
from hmnet_training.acoustics import Acoustics
from hmnet_training.corpus.shards import SAMPLE_RATE, Corpus
from hmnet_training.gaussian.features import Shard
from hmnet_training.gaussian.pipeline import Trained
from hmnet_training.jobs import Workspace, restore, save
from hmnet_training.neural.rows import Speech
from hmnet_training.neural.settings import NetworkSettings
from hmnet_training.neural.speech import gather_speech
from hmnet_training.neural.topology import entry_loop_hmnet
from hmnet_training.neural.weights import Weights, published_weights, whisper_weights
from hmnet_training.publishing import Published


class _Aligned(NamedTuple):
    corpus: Corpus
    shards: Sequence[Shard]
    frame_samples: float

    def gather(self, settings: NetworkSettings, folder: Path) -> Speech:
        return gather_speech(*self, settings.speaker_minutes, folder / "speech.pcm")


def train_network(
    work: Workspace,
    corpus: Corpus,
    aligner: Trained,
    settings: NetworkSettings,
    corpora: Path,
    init: Published | None,
) -> Acoustics:
    settings = settings.model_copy(update={"noises": tuple(corpora / path for path in settings.noises)})
    speech = _Aligned(corpus, aligner.originals, SAMPLE_RATE / aligner.front_end.analysis.frame_rate)
    inherited, streaming = read_card(init.folder).scorer if init else None, None
    if isinstance(inherited, Network):
        # A downloaded encoder stays as it is, so that the new model is as small as the old.
        settings = settings.model_copy(update={"frozen": settings.frozen or bool(inherited.pretrained)})
        scorer = Network(shape=inherited.shape, pretrained=inherited.pretrained)
    else:
        init, scorer = None, Network(shape=settings.shape, pretrained=_needed(settings))
        if settings.streaming_minutes:
            lesson = (speech, settings.for_encoder())
            streaming = work.step(fit_encoder, *lesson, work.folder_for(*lesson))
    inputs = (speech, settings, init or streaming, bool(scorer.pretrained))
    cache = work.folder_for(speech, settings.for_encoder(), settings.masking, init)
    arrays = work.step(fit_network, *inputs, work.folder_for(*inputs), cache)
    return Acoustics(FrontEnd(LOG_MEL), entry_loop_hmnet(len(corpus.phones)), scorer, arrays, stride=STRIDE)


def fit_encoder(aligned: _Aligned, settings: NetworkSettings, folder: Path) -> Path:
    from hmnet_training.neural.streaming import teach_streaming

    speech, noise = aligned.gather(settings, folder), read_noises(settings.noises)
    return save(teach_streaming(speech, noise, _pretrained(settings), settings, folder), folder / "encoder")


def fit_network(
    aligned: _Aligned,
    settings: NetworkSettings,
    origin: Published | Path | None,
    head_only: bool,
    folder: Path,
    cache: Path,
) -> Arrays:
    """Start from a model, from what `fit_encoder` saved, or from the recipe's encoder."""
    from hmnet_training.neural.fitting import fit

    speech, phones = aligned.gather(settings, folder), aligned.corpus.phones
    if isinstance(origin, Published):
        start = published_weights(origin.folder, phones)
    else:
        start = Weights(settings.shape, restore(origin)) if origin else _pretrained(settings)
    hmnet = entry_loop_hmnet(len(phones))
    trained = fit(speech, read_noises(settings.noises), hmnet, start, settings, folder, cache)
    return compress(trained if head_only else start.arrays | trained)


def read_noises(paths: Sequence[Path]) -> Floats:
    noises = [resample(*read_audio(path), SAMPLE_RATE) for path in paths]
    return np.concatenate([noise / (noise.std() + 1e-9) for noise in noises] or [np.zeros(1, np.float32)])


def _pretrained(settings: NetworkSettings) -> Weights:
    return whisper_weights(settings.encoder, settings.shape)


def _needed(settings: NetworkSettings) -> Pretrained | None:
    if settings.streaming_minutes or not settings.frozen:
        return None
    return Pretrained(repository=settings.encoder, fingerprint=fingerprint(_pretrained(settings).arrays))
