"""The training loop. It uses a GPU if there is one, and resumes from its last checkpoint."""

import math
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from hmnet.acoustic.topology import HMnet
from hmnet.arrays import Arrays, Floats
from hmnet_training.jobs import log
from hmnet_training.neural.augmentation import Augmenter
from hmnet_training.neural.network import Network
from hmnet_training.neural.rows import Speech
from hmnet_training.neural.settings import NetworkSettings
from hmnet_training.neural.sources import Sources
from hmnet_training.neural.topology import target_states

_CHECKPOINT_SECONDS = 120
_WARM_UP = 0.06  # of the steps; a pretrained encoder first waits half as long for the head to make sense


class Fitted(NamedTuple):
    weights: Arrays
    priors: Floats


def fit(
    speech: Speech, noise: Floats, hmnet: HMnet, pretrained: Arrays, settings: NetworkSettings, folder: Path
) -> Fitted:
    torch.manual_seed(0)
    torch.set_flush_denormal(True)  # CPUs are very slow on them
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    network = Network(settings.shape, hmnet.state_count, settings.dropout)
    network.load_arrays(pretrained)
    network.to(device)
    if settings.frozen:
        del network.layers[:]
    if settings.frozen or settings.fixed_layers:
        for part in (network.conv1, network.conv2, network.layers[: settings.fixed_layers]):
            part.requires_grad_(False)
    optimizer = torch.optim.AdamW(
        [{"params": part} for part in network.parts()], betas=(0.9, 0.98), weight_decay=0.01, fused=True
    )
    priors, done, checkpoint = torch.ones(hmnet.state_count, device=device), 0, folder / "checkpoint.pt"
    if checkpoint.exists():
        weights, moments, priors, done = torch.load(checkpoint, device)
        network.load_state_dict(weights)
        optimizer.load_state_dict(moments)

    sources = Sources(speech, Augmenter(noise, settings.harshness, settings.masking, device), settings, device)
    steps = range(done, math.ceil(sources.rows_in(settings.epochs) / sources.rows))
    batches = sources.cached(pretrained, folder, steps) if settings.frozen else sources.live(network, steps)
    saved, losses = time.monotonic(), []
    for step, (encoded, labels) in enumerate(batches, done + 1):
        (encoder, head), progress = optimizer.param_groups, (step - 0.5) / steps.stop
        encoder["lr"] = settings.encoder_rate * _rate(progress, _WARM_UP / 2 if pretrained else 0)
        head["lr"] = settings.head_rate * _rate(progress, 0)
        logits = network(encoded)
        states = np.stack([target_states(row, hmnet, logits.shape[1]) for row in labels])
        loss = torch.nn.functional.cross_entropy(
            logits.flatten(0, 1), torch.from_numpy(states).flatten().long().to(device)
        )
        optimizer.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimizer.step()

        priors = 0.99 * priors + logits.detach().softmax(dim=2).mean(dim=(0, 1))
        losses.append(loss.item())
        if len(losses) >= steps.stop / 20:
            log.info("step %d of %d: loss %.3f", step, steps.stop, np.mean(losses))
            losses = []
        if time.monotonic() - saved > _CHECKPOINT_SECONDS:
            torch.save((network.state_dict(), optimizer.state_dict(), priors, step), checkpoint.with_suffix(".partial"))
            checkpoint.with_suffix(".partial").replace(checkpoint)
            saved = time.monotonic()
    return Fitted(
        ({} if settings.frozen else pretrained) | network.trained_arrays(), (priors / priors.sum()).cpu().numpy()
    )


def _rate(progress: float, wait: float) -> float:
    return min(max((progress - wait) / _WARM_UP, 0), 1) * 0.5 * (1 + math.cos(math.pi * progress))
