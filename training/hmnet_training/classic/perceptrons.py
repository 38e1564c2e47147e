"""Fitting one small network to labelled frames."""

import math

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from hmnet._util.arrays import Arrays
from hmnet.classic.perceptron import logits, pair_signs
from hmnet.classic.perceptron_shape import Net
from hmnet_training.classic.frame_table import FrameTable
from hmnet_training.classic.settings import Practice

_BATCH = 256  # outputs
_RECURRENT_RUN = 40  # frames
_RECURRENT_BATCH = 32  # runs


def fit_net(frames: FrameTable, net: Net, phones: int, practice: Practice) -> Arrays:
    table = frames.rows()
    random = np.random.default_rng(0)
    weights = _initial_weights(net, frames.width - 1, phones, random)
    rows, run = _batch_shape(net, practice)
    steps = math.ceil(practice.epochs * len(table) / (rows * run))
    optimizer = torch.optim.Adam(weights.values(), practice.rate, fused=True)
    inputs = np.arange(run + net.context)
    margin = practice.fuzzy_frames
    labelled = net.context - net.look_ahead + np.arange(-margin, run + margin)
    for step in range(steps):
        starts = random.integers(len(table), size=(rows, 1))
        features = torch.from_numpy(table.take(starts + inputs, axis=0, mode="wrap")[..., :-1])
        labels = torch.from_numpy(table[(starts + labelled) % len(table), -1]).long()
        targets = fuzzy_targets(labels, phones, margin)
        if practice.interpolation:
            features, targets = interpolated(features, targets, practice.interpolation, random)
        optimizer.param_groups[0]["lr"] = practice.rate * min(1, 2 * (1 - step / steps))
        optimizer.zero_grad()
        _loss(net, logits(net, weights, features, {}, torch), targets).backward()  # type: ignore[no-untyped-call]
        optimizer.step()
    return {name: value.detach().numpy() for name, value in weights.items()}


def _initial_weights(net: Net, input_size: int, phones: int, random: np.random.Generator) -> dict[str, Tensor]:
    weights = {}
    for name, shape in net.weight_shapes(input_size, phones).items():
        weights[name] = torch.tensor(random.normal(0, shape[0] ** -0.5, shape), dtype=torch.float32, requires_grad=True)
    if net.output == "sigmoid":
        weights["output"].data[-1] = -math.log(phones)
    return weights


def _batch_shape(net: Net, practice: Practice) -> tuple[int, int]:
    """Return how many runs of outputs a batch has, and their length.

    A run shares the work of the layers below, but its frames are much alike.
    """
    if any(layer.units == "recurrent" for layer in net.layers):
        return _RECURRENT_BATCH, _RECURRENT_RUN
    run = 1 if practice.interpolation else net.integration
    return _BATCH // run, run


def fuzzy_targets(labels: Tensor, phones: int, margin: int) -> Tensor:
    """Give each frame the shares of the phones within `margin` frames of it (Komori, 1992)."""
    return functional.one_hot(labels, phones).float().unfold(1, 2 * margin + 1, 1).mean(dim=3)


def interpolated(
    features: Tensor, targets: Tensor, neighbours: int, random: np.random.Generator
) -> tuple[Tensor, Tensor]:
    """Move each sample and its target part of the way to one of its nearest neighbours in the batch."""
    flat = features.flatten(1)
    nearest = torch.cdist(flat, flat).topk(neighbours + 1, largest=False).indices
    partners = nearest[range(len(flat)), random.integers(1, neighbours + 1, len(flat))]
    fractions = torch.from_numpy(random.random((len(flat), 1, 1), np.float32) / 2)
    return features.lerp(features[partners], fractions), targets.lerp(targets[partners], fractions)


def _loss(net: Net, outputs: Tensor, targets: Tensor) -> Tensor:
    if net.output == "softmax":
        return functional.cross_entropy(outputs.flatten(0, 1), targets.flatten(0, 1))
    if net.output == "pairs":  # 1 for the first phone, 0 for the second, and a half for any other
        targets = 0.5 + 0.5 * targets @ torch.tensor(pair_signs(targets.shape[2]))
    return functional.binary_cross_entropy_with_logits(outputs, targets) * outputs.shape[2]
