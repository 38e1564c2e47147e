"""From aligned speech and pretrained weights to a network scorer's arrays."""

from collections.abc import Sequence
from pathlib import Path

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
from hmnet_training.corpus.shards import SAMPLE_RATE
from hmnet_training.jobs import Workspace, restore, save
from hmnet_training.neural.clips import join_clips
from hmnet_training.neural.settings import NetworkSettings
from hmnet_training.neural.sources import AlignedCorpora, speech_sources, targets_of
from hmnet_training.neural.topology import entry_loop_hmnet
from hmnet_training.neural.weights import Weights, published_weights, whisper_weights
from hmnet_training.publishing import Published


def train_network(
    work: Workspace, corpora: AlignedCorpora, language: str, settings: NetworkSettings, init: Published | None
) -> Acoustics:
    """Train one network on all the corpora, and return it with the HMnet of one language."""
    inherited = read_card(init.folder).scorer if init else None
    origin: Published | Path | None = None
    if isinstance(inherited, Network):
        origin = init
        scorer = Network(shape=inherited.shape, pretrained=inherited.pretrained)
        # A downloaded encoder stays as it is, so that the new model is as small as the old.
        if inherited.pretrained and not settings.frozen:
            settings = settings.model_copy(update={"frozen": 1.0})
    else:
        scorer = Network(shape=settings.shape, pretrained=_encoder_to_download(settings))
        if settings.streaming_minutes:
            encoder_inputs = (corpora, settings.for_encoder())
            origin = work.step(fit_encoder, *encoder_inputs, work.folder_for(fit_encoder, *encoder_inputs))

    head_only = bool(scorer.pretrained)
    inputs = (corpora, settings, origin, head_only)
    cache = work.folder_for(fit_network, corpora, settings.for_encoder(), settings.masking, origin)
    arrays = work.step(fit_network, *inputs, work.folder_for(fit_network, *inputs), cache)
    if settings.languages:
        scorer = scorer.model_copy(update={"languages": targets_of(corpora).state_counts})
    hmnet = entry_loop_hmnet(len(corpora[language].corpus.phones))
    return Acoustics(FrontEnd(LOG_MEL), hmnet, scorer, arrays, stride=STRIDE)


def fit_encoder(corpora: AlignedCorpora, settings: NetworkSettings, folder: Path) -> Path:
    """Return a file of the recipe's encoder, made to stream."""
    from hmnet_training.neural.streaming import distil_streaming_encoder

    clips = join_clips(speech_sources(corpora, settings), folder)
    arrays = distil_streaming_encoder(clips, read_noises(settings.noises), _pretrained(settings), settings, folder)
    return save(arrays, folder / "encoder")


def fit_network(
    corpora: AlignedCorpora,
    settings: NetworkSettings,
    origin: Published | Path | None,
    head_only: bool,
    folder: Path,
    cache: Path,
) -> Arrays:
    """Start from a model, from what `fit_encoder` saved, or from the recipe's encoder."""
    from hmnet_training.neural.fitting import fit

    targets = targets_of(corpora)
    if isinstance(origin, Published):
        first_phones = next(iter(corpora.values())).corpus.phones
        start = published_weights(origin.folder, first_phones, sum(targets.sizes))
    elif origin:
        start = Weights(settings.shape, restore(origin))
    else:
        start = _pretrained(settings)
    clips = join_clips(speech_sources(corpora, settings), folder)
    trained = fit(clips, read_noises(settings.noises), targets, start, settings, folder, cache)
    return compress(trained if head_only else start.arrays | trained)


def read_noises(paths: Sequence[Path]) -> Floats:
    """Return the recordings end to end, each at unit power."""
    if not paths:
        return np.zeros(1, np.float32)
    noises = [resample(*read_audio(path), SAMPLE_RATE) for path in paths]
    return np.concatenate([noise / (noise.std() + 1e-9) for noise in noises])


def _pretrained(settings: NetworkSettings) -> Weights:
    return whisper_weights(settings.encoder, settings.shape)


def _encoder_to_download(settings: NetworkSettings) -> Pretrained | None:
    """A model whose encoder is left unchanged names it, in place of holding a copy."""
    if settings.streaming_minutes or not settings.frozen:
        return None
    return Pretrained(repository=settings.encoder, fingerprint=fingerprint(_pretrained(settings).arrays))
