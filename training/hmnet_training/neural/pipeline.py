"""From aligned speech and pretrained weights to a network scorer's arrays."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from hmnet.acoustic.network_shape import LOG_MEL, STRIDE
from hmnet.acoustic.network_weights import compress, fingerprint
from hmnet.arrays import Arrays, Floats
from hmnet.audio.files import read_audio
from hmnet.audio.pcm import resample
from hmnet.errors import InputError
from hmnet.frontend.pipeline import FrontEnd
from hmnet.model.card import Network, Pretrained
from hmnet.model.loading import read_card
from hmnet_training.acoustics import Acoustics
from hmnet_training.corpus.shards import SAMPLE_RATE, Corpus, read_pcm
from hmnet_training.corpus.sources import read_source
from hmnet_training.gaussian.features import Shard
from hmnet_training.gaussian.pipeline import Trained
from hmnet_training.jobs import Workspace, each
from hmnet_training.neural.settings import NetworkSettings
from hmnet_training.neural.speech import gather_speech, with_unlabelled
from hmnet_training.neural.topology import entry_loop_hmnet
from hmnet_training.neural.weights import Weights, published_weights, whisper_weights
from hmnet_training.publishing import Published


def train_network(
    work: Workspace,
    corpus: Corpus,
    aligner: Trained,
    settings: NetworkSettings,
    corpora: Path,
    init: Published | None,
    teacher: Published | None,
) -> Acoustics:
    if teacher and read_card(teacher.folder).phones != corpus.phones:
        raise InputError(f"the teacher {settings.teacher} has other phones than the speech")
    located = {name: tuple(corpora / path for path in getattr(settings, name)) for name in ("noises", "unlabelled")}
    settings, analysis = settings.model_copy(update=located), aligner.front_end.analysis
    inherited = read_card(init.folder).scorer if init else None
    if isinstance(inherited, Network):
        # A downloaded encoder stays as it is, so that the new model is as small as the old.
        settings = settings.model_copy(update={"frozen": settings.frozen or bool(inherited.pretrained)})
        scorer = Network(shape=inherited.shape, pretrained=inherited.pretrained)
        if settings.frozen and not inherited.pretrained:
            raise InputError("network.frozen needs a downloaded encoder; use fixed_layers")
    else:
        init, scorer = None, Network(shape=settings.shape, pretrained=_needed(settings))
    inputs = (corpus, aligner.originals, analysis.shift * SAMPLE_RATE / analysis.sample_rate, settings, init, teacher)
    arrays = work.step(fit_network, *inputs, work.folder_for(*inputs))
    return Acoustics(FrontEnd(LOG_MEL), entry_loop_hmnet(len(corpus.phones)), scorer, arrays, stride=STRIDE)


def fit_network(
    corpus: Corpus,
    shards: Sequence[Shard],
    frame_samples: float,
    settings: NetworkSettings,
    init: Published | None,
    teacher: Published | None,
    folder: Path,
) -> Arrays:
    from hmnet_training.neural.fitting import fit

    speech = gather_speech(corpus, shards, frame_samples, settings.speaker_minutes, folder / "speech.pcm")
    if settings.unlabelled:
        more = [utterance for path in settings.unlabelled for utterance in read_source(path, transcribed=False)]
        speech = with_unlabelled(speech, each(read_pcm, more), settings.unlabelled_share, folder / "speech.pcm")
    start = published_weights(init.folder, corpus.phones) if init else _pretrained(settings)
    taught = teacher and published_weights(teacher.folder, corpus.phones)
    hmnet = entry_loop_hmnet(len(corpus.phones))
    return compress(fit(speech, read_noises(settings.noises), hmnet, start, taught, settings, folder))


def read_noises(paths: Sequence[Path]) -> Floats:
    noises = [resample(*read_audio(path), SAMPLE_RATE) for path in paths]
    return np.concatenate([noise / (noise.std() + 1e-9) for noise in noises] or [np.zeros(1, np.float32)])


def _pretrained(settings: NetworkSettings) -> Weights:
    return whisper_weights(settings.encoder, settings.shape)


def _needed(settings: NetworkSettings) -> Pretrained | None:
    if not settings.frozen:
        return None
    return Pretrained(repository=settings.encoder, fingerprint=fingerprint(_pretrained(settings).arrays))
