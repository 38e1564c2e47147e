"""From a batch of clean audio to log-mel features of the same speech in other rooms, noises, channels and voices.

Audio is shaped (rows, ROW_SAMPLES), and each random value (rows, 1), so that every row is treated differently.
"""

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
_PCM_LEVELS = 32768
_TAIL_SAMPLES = 16000  # of reverberation
_BABBLE_VOICES = 6
_BABBLE_SHIFT = 20_011  # samples between them
_EDGE_HERTZ = 30  # the width of a channel's cut-offs

# The shares of rows that get each treatment, at full harshness.
_NOISE_SHARE = 0.6
_ROOM_SHARE = 0.3
_MICROPHONE_SHARE = 0.7
_TELEPHONE_SHARE = 0.2

# SpecAugment, at a masking of 1.
_TIME_MASKS = 14
_LONGEST_TIME_MASK = 12  # frames
_BAND_MASKS = 2
_WIDEST_BAND_MASK = 14


class Augmenter:
    """Turns rows of 16-bit samples into augmented features, shaped (rows, mel frames, bands)."""

    def __init__(self, noise: Floats, harshness: float, masking: float, device: torch.device) -> None:
        self._device = device
        self._harshness = harshness
        self._masking = masking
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

        silent = (pcm == 0).all(dim=1, keepdim=True)
        noisy = self._chance(_NOISE_SHARE) | silent
        snr = self._uniform(3, 30)
        noise_gain = torch.where(noisy, _gain(-snr), 0)
        audio = self._channel(_unit_peak(speech + noise_gain * self._background(speech)))

        level = self._uniform(-36, 3)  # decibels from full scale
        clipped = (audio * _gain(level)).clamp(-1, 1)
        quantised = torch.round(clipped * _PCM_LEVELS) / _PCM_LEVELS
        warps = torch.randint(len(_WARPS), (self._rows,), device=self._device)
        return self._mask(self.log_mel(quantised, warps))

    def log_mel(self, audio: Tensor, warps: Tensor | int = _UNWARPED) -> Tensor:
        """The engine's front-end and scaling, on many rows at once."""
        margin = (LOG_MEL.window - LOG_MEL.shift) // 2
        frames = functional.pad(audio, (margin, margin), "replicate").unfold(1, LOG_MEL.window, LOG_MEL.shift)
        centred = frames - frames.mean(dim=2, keepdim=True)
        power = fft.rfft(centred * self._taper).abs().square()
        return torch.log10(power @ self._bands[warps] + LOG_MEL.floor) / 4 + 1

    def _uniform(self, low: float, high: float, columns: int = 1) -> Tensor:
        return low + (high - low) * torch.rand(self._rows, columns, device=self._device)

    def _chance(self, share: float) -> Tensor:
        return self._uniform(0, 1) < share * self._harshness

    def _random_line(self, extent: float, points: int, length: int) -> Tensor:
        """Return a line through so many random points between minus and plus `extent`: (rows, length)."""
        corners = self._uniform(-extent, extent, points)
        return functional.interpolate(corners[:, None], length, mode="linear")[:, 0]

    def _drift(self, points: int) -> Tensor:
        return self._random_line(1, points, ROW_SAMPLES)

    def _room(self) -> Tensor:
        """Return the spectrum of a direct path with, in some rows, a decaying tail."""
        tail = torch.randn(self._rows, _TAIL_SAMPLES, device=self._device)
        rt60 = self._uniform(0.15, 0.8)
        tail = tail * _gain(-60 * self._seconds[:_TAIL_SAMPLES] / rt60)
        tail = tail / tail.norm(dim=1, keepdim=True) * _gain(self._uniform(-15, 2))
        tail = torch.where(self._chance(_ROOM_SHARE), tail, 0)
        response: Tensor = 1 + fft.rfft(tail, ROW_SAMPLES)
        return response

    def _microphone(self) -> Tensor:
        """Return a frequency response that is uneven in some rows."""
        decibels = self._random_line(7, 10, len(self._hertz))
        return _gain(torch.where(self._chance(_MICROPHONE_SHARE), decibels, 0))

    def _background(self, speech: Tensor) -> Tensor:
        """Return one kind of noise in each row, of unit power; some swells and fades."""
        noise = self._recorded_noise()
        coloured = self._coloured_noise(speech)
        hum = self._hum()
        whistles = self._whistles()
        kind = self._uniform(0, 1)
        for least, other in ((0.42, coloured), (0.74, hum), (0.81, whistles), (0.88, _babble(speech))):
            noise = torch.where(kind > least, other, noise)
        swell = self._drift(15) + self._drift(80)
        depth = self._uniform(-15, 15).clamp(min=0)  # decibels; half of the rows are steady
        return _unit_power(noise * _gain(swell * depth))

    def _recorded_noise(self) -> Tensor:
        starts = torch.randint(len(self._noise) - ROW_SAMPLES, (self._rows,), device=self._device)
        spectrum = fft.rfft(self._noise.unfold(0, ROW_SAMPLES, 1)[starts])
        noise: Tensor = fft.irfft(spectrum * self._microphone() ** 2)
        return noise

    def _coloured_noise(self, speech: Tensor) -> Tensor:
        tilt = (self._hertz + 30) ** self._uniform(-1.1, 0.2)
        white = fft.rfft(torch.randn_like(speech))
        noise: Tensor = fft.irfft(white * tilt * self._microphone() ** 2)
        return noise

    def _hum(self) -> Tensor:
        overdrive = self._uniform(0.1, 30)
        hertz = self._uniform(6.5, 21) ** 2
        return torch.tanh(overdrive * torch.sin(2 * math.pi * hertz * self._seconds))

    def _whistles(self) -> Tensor:
        centre = self._uniform(25, 75) ** 2
        hertz = centre * (1 + self._uniform(0, 0.3) * self._drift(100))
        cycles = hertz.double().cumsum(1) / LOG_MEL.sample_rate
        return torch.sin(2 * math.pi * cycles.frac().float())

    def _channel(self, audio: Tensor) -> Tensor:
        """Pass some rows through a mu-law telephone line, and cut the top off others as codecs do."""
        telephone = self._chance(_TELEPHONE_SHARE)
        audio = torch.where(telephone, _through_mu_law(audio), audio)
        top = torch.where(telephone, self._uniform(3300, 4000), self._uniform(5000, 16000))
        bottom = torch.where(telephone, self._uniform(-300, 300), -300)
        low_pass = torch.sigmoid((top - self._hertz) / _EDGE_HERTZ)
        high_pass = torch.sigmoid((self._hertz - bottom) / _EDGE_HERTZ)
        band = low_pass * high_pass
        return _unit_peak(fft.irfft(fft.rfft(audio) * band))

    def _mask(self, mel: Tensor) -> Tensor:
        """Hide stretches of time and of frequency (SpecAugment)."""
        _, frames, bands = mel.shape
        hidden_frames = self._spans(frames, round(_TIME_MASKS * self._masking), _LONGEST_TIME_MASK)
        hidden_bands = self._spans(bands, _BAND_MASKS, _WIDEST_BAND_MASK * self._masking)
        hidden = hidden_frames[:, :, None] | hidden_bands[:, None]
        return torch.where(hidden, mel.mean(dim=(1, 2), keepdim=True), mel)

    def _spans(self, size: int, count: int, longest: float) -> Tensor:
        """Return whether each place lies in one of `count` random spans: (rows, size)."""
        places = torch.arange(size, device=self._device)[:, None]
        starts = self._uniform(0, size, count)[:, None]
        stops = starts + self._uniform(0, longest, count)[:, None]
        return ((places >= starts) & (places < stops)).any(dim=2)


def _babble(speech: Tensor) -> Tensor:
    """Mix the batch's other rows."""
    babble = torch.zeros_like(speech)
    for voice in range(1, _BABBLE_VOICES + 1):
        babble += speech.roll((voice, _BABBLE_SHIFT * voice), (0, 1))
    return babble


def _through_mu_law(audio: Tensor) -> Tensor:
    codes = torch.round(audio.sign() * torch.log1p(255 * audio.abs()) * (127 / math.log(256)))
    return codes.sign() * torch.expm1(codes.abs() * (math.log(256) / 127)) / 255


def _gain(decibels: Tensor) -> Tensor:
    return torch.exp(decibels * (math.log(10) / 20))


def _unit_power(audio: Tensor) -> Tensor:
    return audio / (audio.square().mean(dim=1, keepdim=True).sqrt() + 1e-12)


def _unit_peak(audio: Tensor) -> Tensor:
    return audio / (audio.abs().amax(dim=1, keepdim=True) + 1e-12)
