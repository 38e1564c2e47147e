"""The network in torch. It works on all the chunks of a row at once, and computes what the engine does one by one."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from hmnet._util.arrays import Arrays
from hmnet.acoustic.neural.shape import HEAD_KERNELS, LOG_MEL, MEL_HISTORY, STRIDE, NetworkShape, positions

_CONV_KERNEL = 3


def fast_type(device: torch.device) -> torch.dtype:
    """Return bfloat16 where the hardware multiplies it."""
    is_native = device.type == "cuda" or torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if is_native else torch.float32


def fast_arithmetic(device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, enabled=fast_type(device) == torch.bfloat16)


def _unfold(x: Tensor, kernel: int, stride: int = 1) -> Tensor:
    """From (rows, frames, width) to (rows, windows, kernel * width), so that a linear layer convolves."""
    return x.unfold(1, kernel, stride).transpose(2, 3).flatten(2)


class Layer(nn.Module):
    """A transformer layer in which each chunk attends to itself, its overlap and a limited history."""

    def __init__(self, shape: NetworkShape, dropout: float) -> None:
        super().__init__()
        width = shape.width
        self.shape = shape
        self.drop = nn.Dropout(dropout)
        self.attention_norm = nn.LayerNorm(width)
        self.expand_norm = nn.LayerNorm(width)
        self.qkv = nn.Linear(width, 3 * width)
        self.mix = nn.Linear(width, width)
        self.expand = nn.Linear(width, 4 * width)
        self.contract = nn.Linear(4 * width, width)

    def forward(self, x: Tensor, visible: Tensor) -> Tensor:
        """`x` is shaped (rows, chunks, chunk + overlap, width); `visible` masks each chunk's keys."""
        x = x + self.drop(self.mix(self._attend(self.attention_norm(x), visible)))
        hidden = functional.gelu(self.expand(self.expand_norm(x)))
        output: Tensor = x + self.drop(self.contract(hidden))
        return output

    def _attend(self, x: Tensor, visible: Tensor) -> Tensor:
        shape = self.shape
        queries, keys_and_values = self.qkv(x).split([shape.width, 2 * shape.width], dim=3)
        without_overlap = keys_and_values[:, :, : shape.chunk].flatten(1, 2)
        padded = functional.pad(without_overlap, (0, 0, shape.history, 0))
        history = padded.unfold(1, shape.history, shape.chunk)[:, :-1].transpose(2, 3)
        keys, values = torch.cat([history, keys_and_values], dim=2).chunk(2, dim=3)
        attended = functional.scaled_dot_product_attention(
            self._by_head(queries), self._by_head(keys), self._by_head(values), visible
        )
        return attended.transpose(1, 2).reshape(x.shape)

    def _by_head(self, x: Tensor) -> Tensor:
        """From (rows, chunks, frames, width) to (rows * chunks, heads, frames, width / heads)."""
        return torch.unflatten(x.flatten(0, 1), 2, (self.shape.heads, -1)).transpose(1, 2)


class Network(nn.Module):
    """Whisper's encoder in chunks, under a causal convolutional head that scores states."""

    positions: Tensor

    def __init__(self, shape: NetworkShape, states: int, dropout: float = 0) -> None:
        super().__init__()
        self.shape = shape
        self.dropout = dropout
        self.register_buffer("positions", torch.tensor(positions(shape)), persistent=False)
        self.conv1 = nn.Linear(_CONV_KERNEL * LOG_MEL.size, shape.width)
        self.conv2 = nn.Linear(_CONV_KERNEL * shape.width, shape.width)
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
        x = self._embed(mel, first_positions)
        frames = x.shape[1]
        padding = (shape.overlap + chunk_phase) % shape.chunk
        x, visible = self._in_chunks(x, padding)
        taps: list[Tensor] = []
        for number, layer in enumerate(self.layers, 1):
            x = layer(x, visible)
            if number in shape.taps:
                taps.append(x[:, :, : shape.chunk])
        return torch.cat(taps, dim=3).flatten(1, 2)[:, padding : padding + frames]

    def _embed(self, mel: Tensor, first_positions: Tensor) -> Tensor:
        """Return the input of the first layer: (rows, frames, width)."""
        history = mel[:, :1].expand(-1, MEL_HISTORY, -1)
        x = torch.cat([history, mel], dim=1)
        x = functional.gelu(self.conv1(_unfold(x, _CONV_KERNEL)))
        x = functional.gelu(self.conv2(_unfold(x, _CONV_KERNEL, STRIDE)))
        places = first_positions[:, None] + torch.arange(x.shape[1], device=x.device)
        return x + self.positions[places % len(self.positions)]

    def _in_chunks(self, x: Tensor, padding: int) -> tuple[Tensor, Tensor]:
        """Cut rows into overlapping chunks, after `padding` empty frames; return them and the mask of real keys.

        The mask is shaped (rows * chunks, 1, 1, history + chunk + overlap).
        """
        shape = self.shape
        rows, frames, _ = x.shape
        size = shape.chunk + shape.overlap
        chunks = math.ceil((padding + frames) / shape.chunk)
        end_padding = chunks * shape.chunk + shape.overlap - padding - frames
        padded = functional.pad(x, (0, 0, padding, end_padding))
        starts = torch.arange(chunks, device=x.device).repeat(rows) * shape.chunk - padding
        key_frames = starts[:, None, None, None] + torch.arange(-shape.history, size, device=x.device)
        visible = (key_frames >= 0) & (key_frames < frames)
        return padded.unfold(1, size, shape.chunk).transpose(2, 3), visible

    def forward(self, encoded: Tensor) -> Tensor:
        """Return logits shaped (rows, frames - delay, states), with the delay taken out."""
        taps = encoded.chunk(len(self.tap_norms), dim=2)
        with torch.set_grad_enabled(encoded.requires_grad):  # `merge` can learn all that the norms' weights could
            normalised = [norm(tap) for norm, tap in zip(self.tap_norms, taps, strict=True)]
        x = functional.gelu(self.merge(self._drop(torch.cat(normalised, dim=2))))
        for kernel, convolution in zip(HEAD_KERNELS, self.head, strict=True):
            padded = functional.pad(self._drop(x), (0, 0, kernel - 1, 0))
            x = functional.gelu(convolution(_unfold(padded, kernel)))
        logits: Tensor = self.output(x)
        return logits[:, self.shape.delay :]

    def _drop(self, x: Tensor) -> Tensor:
        """Rows share one mask. On a CPU, drawing one for each would cost as much as the matrix products."""
        if not (self.training and self.dropout):
            return x
        return x * functional.dropout(torch.ones_like(x[:1]), self.dropout)

    def encoder_parameters(self) -> list[nn.Parameter]:
        return [value for part in (self.conv1, self.conv2, self.layers) for value in part.parameters()]

    def load_arrays(self, weights: Arrays) -> None:
        """Take whichever weights are given, with matrices shaped (inputs, outputs)."""
        self.load_state_dict({name: torch.tensor(array.T) for name, array in weights.items()}, strict=False)

    def trained_arrays(self) -> Arrays:
        return {name: value.detach().cpu().numpy().T for name, value in self.named_parameters() if value.requires_grad}
