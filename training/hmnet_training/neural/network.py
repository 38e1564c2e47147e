"""The network in torch. It works on all the chunks of a row at once, and computes what the engine does one by one."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from hmnet._util.arrays import Arrays
from hmnet.acoustic.neural.shape import HEAD_KERNELS, LOG_MEL, MEL_HISTORY, STRIDE, NetworkShape, positions


def fast_arithmetic(device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, enabled=device.type == "cuda")


def _unfold(x: Tensor, kernel: int, stride: int = 1) -> Tensor:
    return x.unfold(1, kernel, stride).transpose(2, 3).flatten(2)


class Layer(nn.Module):
    def __init__(self, shape: NetworkShape, dropout: float) -> None:
        super().__init__()
        width, self.shape, self.drop = shape.width, shape, nn.Dropout(dropout)
        self.attention_norm, self.expand_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.qkv, self.mix = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.expand, self.contract = nn.Linear(width, 4 * width), nn.Linear(4 * width, width)

    def forward(self, x: Tensor, visible: Tensor) -> Tensor:
        """`x` is shaped (rows, chunks, frames of a chunk and its overlap, width)."""
        shape = self.shape
        queries, pairs = self.qkv(self.attention_norm(x)).split([shape.width, 2 * shape.width], dim=3)
        settled = functional.pad(pairs[:, :, : shape.chunk].flatten(1, 2), (0, 0, shape.history, 0))
        history = settled.unfold(1, shape.history, shape.chunk)[:, :-1].transpose(2, 3)
        parts = (queries, *torch.cat([history, pairs], dim=2).chunk(2, dim=3))
        queries, keys, values = (part.flatten(0, 1).unflatten(2, (shape.heads, -1)).transpose(1, 2) for part in parts)
        heard = functional.scaled_dot_product_attention(queries, keys, values, visible)
        x = x + self.drop(self.mix(heard.transpose(1, 2).reshape(x.shape)))
        return x + self.drop(self.contract(functional.gelu(self.expand(self.expand_norm(x)))))  # type: ignore[no-any-return]


class Network(nn.Module):
    positions: Tensor

    def __init__(self, shape: NetworkShape, states: int, dropout: float = 0) -> None:
        super().__init__()
        self.shape, self.drop = shape, nn.Dropout(dropout)
        self.register_buffer("positions", torch.tensor(positions(shape)), persistent=False)
        self.conv1, self.conv2 = nn.Linear(3 * LOG_MEL.size, shape.width), nn.Linear(3 * shape.width, shape.width)
        self.layers = nn.ModuleList(Layer(shape, dropout) for _ in range(shape.layers))
        self.tap_norms = nn.ModuleList(nn.LayerNorm(shape.width) for _ in shape.taps)
        self.merge = nn.Linear(len(shape.taps) * shape.width, shape.head_width)
        self.head = nn.ModuleList(nn.Linear(kernel * shape.head_width, shape.head_width) for kernel in HEAD_KERNELS)
        self.output = nn.Linear(shape.head_width, states)

    def encode(self, mel: Tensor, first_positions: Tensor, chunk_phase: int = 0) -> Tensor:
        """Return the encoder's tapped layers side by side, shaped (rows, frames, taps * width).

        The first chunk is `chunk_phase` frames short.
        """
        shape = self.shape
        mel = torch.cat([mel[:, :1].expand(-1, MEL_HISTORY, -1), mel], dim=1)
        x = functional.gelu(self.conv2(_unfold(functional.gelu(self.conv1(_unfold(mel, 3))), 3, STRIDE)))
        frames = torch.arange(x.shape[1], device=x.device)
        x = x + self.positions[(first_positions[:, None] + frames) % len(self.positions)]
        before, size = (shape.overlap + chunk_phase) % shape.chunk, shape.chunk + shape.overlap
        chunks = math.ceil((before + len(frames)) / shape.chunk)
        x = functional.pad(x, (0, 0, before, chunks * shape.chunk + shape.overlap - before - len(frames)))
        x = x.unfold(1, size, shape.chunk).transpose(2, 3)
        starts = torch.arange(chunks, device=x.device).repeat(len(x)) * shape.chunk - before
        places = starts[:, None, None, None] + torch.arange(-shape.history, size, device=x.device)
        visible = (places >= 0) & (places < len(frames))
        taps: list[Tensor] = []
        for number, layer in enumerate(self.layers, 1):
            x = layer(x, visible)
            if number in shape.taps:
                taps.append(x[:, :, : shape.chunk])
        return torch.cat(taps, dim=3).flatten(1, 2)[:, before : before + len(frames)]

    def forward(self, encoded: Tensor) -> Tensor:
        """Return logits shaped (rows, frames - delay, states), with the delay taken out."""
        taps = [norm(tap) for norm, tap in zip(self.tap_norms, encoded.chunk(len(self.tap_norms), dim=2), strict=True)]
        x = functional.gelu(self.merge(self.drop(torch.cat(taps, dim=2))))
        for kernel, convolution in zip(HEAD_KERNELS, self.head, strict=True):
            x = functional.gelu(convolution(_unfold(functional.pad(self.drop(x), (0, 0, kernel - 1, 0)), kernel)))
        logits: Tensor = self.output(x)
        return logits[:, self.shape.delay :]

    def encoder_parameters(self) -> list[nn.Parameter]:
        return [value for part in (self.conv1, self.conv2, self.layers) for value in part.parameters()]

    def load_arrays(self, weights: Arrays) -> None:
        """Take whichever weights are given, with matrices shaped (inputs, outputs)."""
        self.load_state_dict({name: torch.tensor(array.T) for name, array in weights.items()}, strict=False)

    def trained_arrays(self) -> Arrays:
        return {name: value.detach().cpu().numpy().T for name, value in self.named_parameters() if value.requires_grad}
