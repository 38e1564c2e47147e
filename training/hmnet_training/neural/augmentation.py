"""From a batch of clean audio to log-mel features of the same speech in other rooms, noises, channels and voices."""

import math

import numpy as np
import torch
from torch import Tensor, fft
from torch.nn import functional

from hmnet._util.arrays import Floats
from hmnet.acoustic.neural.shape import LOG_MEL
from hmnet_training.neural.rows import ROW_SAMPLES

_WARPS = np.linspace(0.88, 1.16, 15)  # mostly upwards: the corpora are short of women
_UNWARPED = int(np.abs(_WARPS - 1).argmin())


class Augmenter:
    def __init__(self, noise: Floats, harshness: float, masking: float, device: torch.device) -> None:
        self._device, self._harshness, self._masking = device, harshness, masking
        self._noise = torch.tensor(np.resize(noise, max(len(noise), 2 * ROW_SAMPLES)), device=device)
        self._bands = torch.tensor(np.stack([LOG_MEL.mel_bands(warp).T for warp in _WARPS]), device=device)
        self._taper = torch.tensor(LOG_MEL.taper, device=device)
        self._hertz = fft.rfftfreq(ROW_SAMPLES, 1 / LOG_MEL.sample_rate, device=device)
        self._seconds = torch.arange(ROW_SAMPLES, device=device) / LOG_MEL.sample_rate
        self._rows = 0

    def __call__(self, pcm: Tensor) -> Tensor:
        self._rows = len(pcm)
        spectrum = fft.rfft(pcm.float())[:, : len(self._hertz)]  # cutting or padding it resamples
        spectrum = functional.pad(spectrum, (0, len(self._hertz) - spectrum.shape[1]))
        speech = _unit_power(fft.irfft(spectrum * self._room() * self._microphone()))
        noisy = self._chance(0.6) | (pcm == 0).all(dim=1, keepdim=True)
        audio = speech + noisy * _decibels(-self._uniform(3, 30)) * self._background(speech)
        audio = self._channel(_unit_peak(audio))
        audio = (audio * _decibels(self._uniform(-36, 3))).clamp(-1, 1)
        warps = torch.randint(len(_WARPS), (self._rows,), device=self._device)
        return self._mask(self.log_mel(torch.round(audio * 32768) / 32768, warps))

    def log_mel(self, audio: Tensor, warps: Tensor | int = _UNWARPED) -> Tensor:
        """The engine's front-end and scaling, on many rows at once."""
        margin = (LOG_MEL.window - LOG_MEL.shift) // 2
        frames = functional.pad(audio, (margin, margin), "replicate").unfold(1, LOG_MEL.window, LOG_MEL.shift)
        power = fft.rfft((frames - frames.mean(dim=2, keepdim=True)) * self._taper).abs().square()
        return torch.log10(power @ self._bands[warps] + LOG_MEL.floor) / 4 + 1

    def _uniform(self, low: float, high: float, columns: int = 1) -> Tensor:
        return low + (high - low) * torch.rand(self._rows, columns, device=self._device)

    def _chance(self, probability: float) -> Tensor:
        return self._uniform(0, 1) < probability * self._harshness

    def _room(self) -> Tensor:
        """Return the spectrum of a direct path with, in some rows, a decaying tail."""
        tail = torch.randn(self._rows, 16000, device=self._device) * _decibels(
            -60 * self._seconds[:16000] / self._uniform(0.15, 0.8)
        )
        tail = tail / tail.norm(dim=1, keepdim=True) * _decibels(self._uniform(-15, 2)) * self._chance(0.3)
        response: Tensor = 1 + fft.rfft(tail, ROW_SAMPLES)
        return response

    def _microphone(self) -> Tensor:
        gains = functional.interpolate(self._uniform(-7, 7, 10)[:, None], len(self._hertz), mode="linear")[:, 0]
        return _decibels(gains * self._chance(0.7))

    def _background(self, speech: Tensor) -> Tensor:
        """Return recorded noise, coloured noise, hum, whistles or babble, of unit power; some swells and fades."""
        starts = torch.randint(len(self._noise) - ROW_SAMPLES, (self._rows,), device=self._device)
        recorded = fft.irfft(fft.rfft(self._noise.unfold(0, ROW_SAMPLES, 1)[starts]) * self._microphone() ** 2)
        tilt = (self._hertz + 30) ** self._uniform(-1.1, 0.2)
        coloured = fft.irfft(fft.rfft(torch.randn_like(speech)) * tilt * self._microphone() ** 2)
        hum = torch.tanh(self._uniform(0.1, 30) * torch.sin(2 * math.pi * self._uniform(6.5, 21) ** 2 * self._seconds))
        babble = sum(speech.roll((shift, 20_011 * shift), (0, 1)) for shift in range(1, 7)) * torch.ones_like(speech)
        pitch = self._uniform(25, 75) ** 2 * (1 + self._uniform(0, 0.3) * self._drift(100))
        whistles = torch.sin(2 * math.pi * (pitch.double().cumsum(1) / LOG_MEL.sample_rate).frac().float())
        kind, noise = self._uniform(0, 1), recorded
        for least, other in ((0.42, coloured), (0.74, hum), (0.81, whistles), (0.88, babble)):
            noise = torch.where(kind > least, other, noise)
        swell = _decibels((self._drift(15) + self._drift(80)) * self._uniform(-15, 15).clamp(min=0))
        return _unit_power(noise * swell)

    def _drift(self, turns: int) -> Tensor:
        """Return a line through so many random points between -1 and 1."""
        return functional.interpolate(self._uniform(-1, 1, turns)[:, None], ROW_SAMPLES, mode="linear")[:, 0]

    def _channel(self, audio: Tensor) -> Tensor:
        """Pass some rows through a mu-law telephone line, and cut the top off others as codecs do."""
        telephone = self._chance(0.2)
        steps = torch.round(audio.sign() * torch.log1p(255 * audio.abs()) * (127 / math.log(256)))
        audio = torch.where(telephone, steps.sign() * torch.expm1(steps.abs() * (math.log(256) / 127)) / 255, audio)
        top = torch.where(telephone, self._uniform(3300, 4000), self._uniform(5000, 16000))
        bottom = torch.where(telephone, self._uniform(-300, 300), -300)
        band = torch.sigmoid((top - self._hertz) / 30) * torch.sigmoid((self._hertz - bottom) / 30)
        return _unit_peak(fft.irfft(fft.rfft(audio) * band))

    def _mask(self, mel: Tensor) -> Tensor:
        """Hide stretches of time and of frequency (SpecAugment)."""

        def spans(size: int, count: int, longest: float) -> Tensor:
            places, starts = torch.arange(size, device=self._device)[:, None], self._uniform(0, size, count)[:, None]
            return ((places >= starts) & (places < starts + self._uniform(0, longest, count)[:, None])).any(dim=2)

        hidden = (
            spans(mel.shape[1], round(14 * self._masking), 12)[:, :, None]
            | spans(mel.shape[2], 2, 14 * self._masking)[:, None]
        )
        return torch.where(hidden, mel.mean(dim=(1, 2), keepdim=True), mel)


def _decibels(level: Tensor) -> Tensor:
    return torch.exp(level * (math.log(10) / 20))


def _unit_power(audio: Tensor) -> Tensor:
    return audio / (audio.square().mean(dim=1, keepdim=True).sqrt() + 1e-12)


def _unit_peak(audio: Tensor) -> Tensor:
    return audio / (audio.abs().amax(dim=1, keepdim=True) + 1e-12)
