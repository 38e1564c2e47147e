"""Teaching a network the states of aligned speech."""

import math
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from hmnet._util.arrays import Arrays, Floats
from hmnet.acoustic.topology import HMnet
from hmnet_training.neural.augmentation import Augmenter
from hmnet_training.neural.descent import WARM_UP, Group, descend, prepare_device
from hmnet_training.neural.network import Network, fast_arithmetic
from hmnet_training.neural.rows import Speech
from hmnet_training.neural.settings import NetworkSettings
from hmnet_training.neural.sources import Encoded, Sources
from hmnet_training.neural.topology import state_priors, target_states
from hmnet_training.neural.weights import Weights


class Lesson(nn.Module):
    """The loss of a network. Priors are added to its outputs here, so the outputs themselves are likelihoods."""

    log_priors: Tensor

    def __init__(self, network: Network, hmnet: HMnet, log_priors: Floats) -> None:
        super().__init__()
        self.network, self.hmnet = network, hmnet
        self.register_buffer("log_priors", torch.tensor(log_priors))

    def forward(self, batch: Encoded) -> Tensor:
        with fast_arithmetic(batch.rows.device):
            logits = self.network(batch.rows)
        logits = (logits.float() + self.log_priors).transpose(1, 2)
        states = torch.from_numpy(np.stack([target_states(row, self.hmnet, logits.shape[2]) for row in batch.labels]))
        return functional.cross_entropy(logits, states.to(logits.device, torch.long, non_blocking=True))


def fit(
    speech: Speech,
    noise: Floats,
    hmnet: HMnet,
    start: Weights,
    settings: NetworkSettings,
    folder: Path,
    cache: Path,
) -> Arrays:
    """Return the weights that were trained. A frozen encoder's rows are kept in `cache`."""
    device = prepare_device()
    network = _network(start, hmnet, settings, cached := bool(settings.frozen) and device.type == "cpu")
    log_priors = np.float32(settings.prior_weight) * np.log(state_priors(speech, hmnet))
    lesson = Lesson(network, hmnet, log_priors).to(device)
    encoder = dict.fromkeys(network.encoder_parameters())
    groups = [
        Group(list(encoder), settings.encoder_rate, WARM_UP / 2 if start.arrays else 0),  # for the head to make sense
        Group([value for value in lesson.parameters() if value not in encoder], settings.head_rate),
    ]
    augment = Augmenter(noise, settings.harshness, settings.masking, device)
    sources = Sources(speech, augment, settings.batch_seconds, device)
    batches = partial(sources.cached, start, settings.frozen, cache) if cached else partial(sources.live, network)
    steps = max(settings.least_steps, math.ceil(sources.rows_in(settings.epochs) / sources.rows))
    descend(lesson, groups, batches, steps, folder)
    return network.trained_arrays()


def _network(start: Weights, hmnet: HMnet, settings: NetworkSettings, cached: bool) -> Network:
    network = Network(start.shape, hmnet.state_count, settings.dropout)
    network.load_arrays(start.arrays)
    if cached:
        del network.layers[:]
    if fixed := start.shape.layers if settings.frozen else settings.fixed_layers:
        for part in (network.conv1, network.conv2, network.layers[:fixed]):
            part.requires_grad_(False).eval()
    return network
