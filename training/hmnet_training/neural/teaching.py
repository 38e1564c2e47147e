"""Distillation: a student that hears spoiled speech learns what a larger network makes of the clean speech."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from hmnet.acoustic.network_shape import NetworkShape
from hmnet_training.neural.network import Network, fast_arithmetic
from hmnet_training.neural.weights import Weights


class Teacher(nn.Module):
    def __init__(self, weights: Weights, student: NetworkShape, states: int) -> None:
        super().__init__()
        self.network = Network(weights.shape, states).requires_grad_(False)
        self.network.load_arrays(weights.arrays)
        self.bridge = nn.Linear(len(student.taps) * student.width, weights.shape.width)

    def forward(self, clean_mel: Tensor, student_encoded: Tensor) -> tuple[Tensor, Tensor]:
        """Return the teacher's logits, and how far the student's encoder is from predicting the teacher's.

        A few hours of labels would wear away what the student's encoder knew of other voices; this keeps it.
        """
        with fast_arithmetic(clean_mel.device):
            encoded = self.network.encode(clean_mel, torch.zeros_like(clean_mel[:, 0, 0], dtype=torch.long))
            logits = self.network(encoded)
            guess = self.bridge(functional.layer_norm(student_encoded, student_encoded.shape[2:]))
        top = encoded[:, :, -self.network.shape.width :].float()
        top = (top - top.mean(dim=(0, 1))) / (top.std(dim=(0, 1)) + 1e-3)
        return logits.float(), functional.smooth_l1_loss(guess.float(), top)
