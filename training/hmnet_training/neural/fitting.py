"""The training loop. It uses a GPU if there is one, and resumes from its last checkpoint."""

import math
import time
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from hmnet.acoustic.topology import HMnet
from hmnet.arrays import Arrays, Floats
from hmnet_training.jobs import log
from hmnet_training.neural.augmentation import Augmenter
from hmnet_training.neural.network import Network, fast_arithmetic
from hmnet_training.neural.rows import UNLABELLED, Speech
from hmnet_training.neural.settings import NetworkSettings
from hmnet_training.neural.sources import Encoded, Sources
from hmnet_training.neural.teaching import Teacher
from hmnet_training.neural.topology import state_priors, target_states
from hmnet_training.neural.weights import Weights

_CHECKPOINT_SECONDS = 120
_WARM_UP = 0.06  # of the steps; a pretrained encoder first waits half as long for the head to make sense
_TEACHER_SHARE, _ENCODER_DISTANCE_WEIGHT = 0.6, 2


class Lesson(nn.Module):
    """The loss of a network. Priors are added to its outputs here, so the outputs themselves are likelihoods."""

    log_priors: Tensor

    def __init__(self, network: Network, teacher: Teacher | None, hmnet: HMnet, log_priors: Floats) -> None:
        super().__init__()
        self.network, self.teacher, self.hmnet = network, teacher, hmnet
        self.register_buffer("log_priors", torch.tensor(log_priors))

    def forward(self, batch: Encoded) -> Tensor:
        with fast_arithmetic(batch.rows.device):
            logits = self.network(batch.rows)
        logits = (logits.float() + self.log_priors).transpose(1, 2)
        states = torch.from_numpy(np.stack([target_states(row, self.hmnet, logits.shape[2]) for row in batch.labels]))
        states = states.to(logits.device, torch.long, non_blocking=True)
        loss = functional.cross_entropy(logits, states, ignore_index=UNLABELLED, reduction="sum") / states.numel()
        if self.teacher is None or batch.clean_mel is None:
            return loss
        taught, distance = self.teacher(batch.clean_mel(), batch.rows)
        frames = min(taught.shape[1], logits.shape[2])
        posteriors = (taught[:, :frames] + self.log_priors).softmax(dim=2).transpose(1, 2)
        mismatch = functional.cross_entropy(logits[:, :, :frames], posteriors)
        return torch.lerp(loss, mismatch, _TEACHER_SHARE).add(distance, alpha=_ENCODER_DISTANCE_WEIGHT)


def fit(
    speech: Speech,
    noise: Floats,
    hmnet: HMnet,
    start: Weights,
    teacher: Weights | None,
    settings: NetworkSettings,
    folder: Path,
) -> Arrays:
    """Return the weights that a model has to hold: with a frozen encoder, only the head's."""
    torch.manual_seed(0)
    torch.set_flush_denormal(True)  # CPUs are very slow on them
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    network = _network(start, hmnet, settings, cached := bool(settings.frozen) and device.type == "cpu")
    log_priors = np.float32(settings.prior_weight) * np.log(state_priors(speech, hmnet))
    lesson = Lesson(network, teacher and Teacher(teacher, start.shape, hmnet.state_count), hmnet, log_priors).to(device)
    in_encoder = set(network.encoder_parameters())
    groups = [[value for value in lesson.parameters() if (value in in_encoder) == side] for side in (True, False)]
    optimizer = torch.optim.AdamW([{"params": group} for group in groups], betas=(0.9, 0.98), fused=True)
    done, checkpoint = 0, folder / "checkpoint.pt"
    if checkpoint.exists():
        weights, moments, done = torch.load(checkpoint, device)
        lesson.load_state_dict(weights, strict=False)
        optimizer.load_state_dict(moments)

    sources = Sources(speech, Augmenter(noise, settings.harshness, settings.masking, device), settings, device)
    steps = range(done, max(settings.least_steps, math.ceil(sources.rows_in(settings.epochs) / sources.rows)))
    batches = sources.cached(start, folder, steps) if cached else sources.live(network, steps)
    saved, losses = time.monotonic(), []
    for step, batch in enumerate(batches, done + 1):
        (encoder, head), progress = optimizer.param_groups, (step - 0.5) / steps.stop
        encoder["lr"] = settings.encoder_rate * _rate(progress, _WARM_UP / 2 if start.arrays else 0)
        head["lr"] = settings.head_rate * _rate(progress, 0)
        loss = lesson(batch)
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(lesson.parameters(), 1.0)
        optimizer.step()

        losses.append(loss.detach())
        if len(losses) >= steps.stop / 20:
            log.info("step %d of %d: loss %.3f", step, steps.stop, torch.stack(losses).mean())
            losses = []
        if time.monotonic() - saved > _CHECKPOINT_SECONDS:
            trained = {name: value for name, value in lesson.named_parameters() if value.requires_grad}
            torch.save((trained, optimizer.state_dict(), step), checkpoint.with_suffix(".partial"))
            checkpoint.with_suffix(".partial").replace(checkpoint)
            saved = time.monotonic()
    return ({} if settings.frozen else start.arrays) | network.trained_arrays()


def _network(start: Weights, hmnet: HMnet, settings: NetworkSettings, cached: bool) -> Network:
    network = Network(start.shape, hmnet.state_count, settings.dropout)
    network.load_arrays(start.arrays)
    if cached:
        del network.layers[:]
    if fixed := start.shape.layers if settings.frozen else settings.fixed_layers:
        for part in (network.conv1, network.conv2, network.layers[:fixed]):
            part.requires_grad_(False).eval()
    return network


def _rate(progress: float, wait: float) -> float:
    return min(max((progress - wait) / _WARM_UP, 0), 1) * 0.5 * (1 + math.cos(math.pi * progress))
