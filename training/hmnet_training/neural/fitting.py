"""Training a network on the states of aligned speech, by cross-entropy."""

import math
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from hmnet._util.arrays import Arrays, Floats
from hmnet_training.neural.augmentation import Augmenter
from hmnet_training.neural.clips import AlignedClips
from hmnet_training.neural.descent import WARM_UP, ParameterGroup, descend, prepare_device
from hmnet_training.neural.feeding import EncodedRows, Feeder
from hmnet_training.neural.network import Network, fast_arithmetic
from hmnet_training.neural.settings import NetworkSettings
from hmnet_training.neural.targets import IGNORED, Targets
from hmnet_training.neural.topology import count_states, target_states
from hmnet_training.neural.weights import Weights


class StateLoss(nn.Module):
    """The loss of a network. Priors are added to its outputs here, so the outputs themselves are likelihoods."""

    log_priors: Tensor
    right_outputs: Tensor

    def __init__(self, network: Network, targets: Targets, log_priors: Floats) -> None:
        super().__init__()
        self.network = network
        self.targets = targets
        self.register_buffer("log_priors", torch.tensor(log_priors))
        self.register_buffer("right_outputs", torch.tensor(targets.outputs, dtype=torch.long))

    def forward(self, batch: EncodedRows) -> Tensor:
        with fast_arithmetic(batch.rows.device):
            logits = self.network(batch.rows)
        logits = logits.float() + self.log_priors  # (rows, frames, outputs)
        labels = np.stack([target_states(row, self.targets.hmnet, logits.shape[1]) for row in batch.labels])
        states = torch.from_numpy(labels).to(logits.device, torch.long, non_blocking=True).flatten()
        softmaxes = logits.flatten(0, 1).split(self.targets.sizes, dim=1)
        losses = [
            functional.cross_entropy(softmax, right[states], ignore_index=IGNORED, reduction="sum")
            for softmax, right in zip(softmaxes, self.right_outputs, strict=True)
        ]
        return torch.stack(losses).sum() / len(states)


def fit(
    clips: AlignedClips,
    noise: Floats,
    targets: Targets,
    start: Weights,
    settings: NetworkSettings,
    folder: Path,
    cache: Path,
) -> Arrays:
    """Return the weights that were trained. A frozen encoder's rows are kept in `cache`."""
    device = prepare_device()
    cached = bool(settings.frozen) and device.type == "cpu"
    network = _network(start, sum(targets.sizes), settings, cached)
    log_priors = np.float32(settings.prior_weight) * targets.log_priors(count_states(clips, targets.hmnet))
    loss = StateLoss(network, targets, log_priors).to(device)

    augment = Augmenter(noise, settings.harshness, settings.masking, device)
    feeder = Feeder(clips, augment, settings.batch_seconds, device)
    batches = partial(feeder.cached, start, settings.frozen, cache) if cached else partial(feeder.live, network)
    steps = math.ceil(feeder.rows_in(settings.epochs) / feeder.rows_per_step)
    groups = _parameter_groups(network, settings, pretrained=bool(start.arrays))
    descend(loss, groups, batches, max(settings.least_steps, steps), folder)
    return network.trained_arrays()


def _network(start: Weights, outputs: int, settings: NetworkSettings, cached: bool) -> Network:
    network = Network(start.shape, outputs, settings.dropout)
    network.load_arrays(start.arrays)
    if cached:
        del network.layers[:]
    fixed_layers = start.shape.layers if settings.frozen else settings.fixed_layers
    if fixed_layers:
        for part in (network.conv1, network.conv2, network.layers[:fixed_layers]):
            part.requires_grad_(False).eval()
    return network


def _parameter_groups(network: Network, settings: NetworkSettings, *, pretrained: bool) -> list[ParameterGroup]:
    encoder = network.encoder_parameters()
    in_encoder = set(encoder)
    head = [parameter for parameter in network.parameters() if parameter not in in_encoder]
    wait = WARM_UP / 2 if pretrained else 0  # until the head's gradients make sense
    return [ParameterGroup(encoder, settings.encoder_rate, wait), ParameterGroup(head, settings.head_rate)]
