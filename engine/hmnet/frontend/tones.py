"""Telling tones and music from speech: ring-back, busy signals, beeps, DTMF and melodies, at any frequency.

A tone is one or two sinusoids, and music is many. Their frequencies hold still, which those of a voice never quite do.
Audio counts as a tone when such sinusoids have lately held most of its power, and nothing beside them has lately
behaved like speech. So speech over a tone is left to the recogniser.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hmnet._util.arrays import Doubles, Flags, Floats
from hmnet._util.jit import kernel, vector_kernel
from hmnet.frontend.spectra import FeatureConfig

DELAY_SECONDS = 0.14  # a verdict is about the audio this long before, so that the start of speech is seen in time

_RATE = 8000  # hertz; audio at a multiple of this is decimated
_WINDOW_SECONDS = 0.048
_HOP_SECONDS = 0.02
_HOPS_AT_ONCE = 128  # keeps the spectra in the CPU's cache
_LOWEST_BIN = 10  # about 200 Hz, above mains hum
_BAND_RADIUS = 4  # bins on each side of a peak, which also cover a close pair of tones or a modulated one
_PHASE_SENSITIVITY = 4  # a bin is wholly unsteady once 1 - cos of its change in phase advance reaches 1 / this
_TINY = 1e-12
_FAINTEST_TONE = 1e-6  # power; about 55 dB below full scale. Digital silence is steady too.

# Shares of a frame's power.
_PURE_RESIDUAL = 0.003  # at most, outside the bands of a pure tone and above the noise
_STEADY_RESIDUAL = 0.03  # at most, in the unsteady bins of a held note. A held vowel can come down to 0.1.
_MOST_NOISE = 0.3
_FAINTEST_SPEECH = 0.001
_SECOND_TONE = 0.1  # at least, in the weaker of DTMF's pair
_SPEECH_UNSTEADINESS = 0.55  # at least, of the power outside the strongest band
_SPEECH_OVER_MUSIC = 0.6  # at least, in unsteady bins, so that drums and attacks do not pass for speech

# The running mean of the unsteady share outside both bands, which tells music from everything else.
_USUAL_UNSTEADINESS = 0.75  # of speech and noise
_MUSIC_UNSTEADINESS = 0.5  # at most
_UNSTEADINESS_RATE = 0.02  # per hop

_NOISE_MARGIN = 2  # how far noise may exceed its estimate
_MOST_DRIFT = 0.002  # of a pure tone's frequency, in one hop
# A key of a telephone is one frequency of each group (ITU-T Q.23), in bins.
_KEY_ROWS = np.array([697, 770, 852, 941]) * _WINDOW_SECONDS
_KEY_COLUMNS = np.array([1209, 1336, 1477, 1633]) * _WINDOW_SECONDS
_KEY_TOLERANCE = 0.018

# In hops.
_NOISE_MEMORY = 75
_STEADY_RUN = 3  # makes a tone
_STEADY_RUN_IN_SPEECH = 6  # the same, soon after speech, in which a vowel may be held
_KEY_RUN = 2  # makes a key, which may last only 50 ms
_SPEECH_SPAN = 6  # of which...
_SPEECH_COUNT = 4  # ...this many make speech. The click at a tone's edge is shorter.
_KEY_HANGOVER = 3
_TONE_HANGOVER = 20
_SPEECH_HANGOVER = 25
_SPEECH_MEMORY = 100
_HANGOVER_AT_ONSET = 5  # what is left of that when a pure tone begins

# How many hops ago each thing last happened.
_AGES = np.dtype([("unsteady", "i8"), ("keyless", "i8"), ("key", "i8"), ("tone", "i8"), ("speech", "i8")])
Spectra = NDArray[np.complex64]


class _Measures(NamedTuple):
    """The power of one frame, divided up. The two bands lie around its two strongest peaks."""

    total: float
    unsteady: float  # in bins whose frequency is changing
    outside_first: float  # outside the stronger band
    unsteady_outside_first: float
    outside_both: float
    unsteady_outside_both: float
    flat: float  # what `outside_both` would be if bins of its mean magnitude held it all
    centroid: float  # of the stronger band, in bins
    second_centroid: float


class _History(NamedTuple):
    """What the decision carries from hop to hop. The arrays are in order of time."""

    ages: NDArray[np.void]  # (1,) of _AGES
    residuals: Doubles  # (_NOISE_MEMORY,) `unsteady_outside_first`
    speech_like: Flags  # (_SPEECH_SPAN,)
    centroid: Doubles  # (1,)
    unsteadiness: Doubles  # (1,) the running mean


class ToneDetector:
    """Gives a verdict for each frame of features, from the samples up to that frame alone."""

    def __init__(self, config: FeatureConfig) -> None:
        self._frames_per_hop = max(round(_HOP_SECONDS * config.frame_rate), 1)
        self._hop = self._frames_per_hop * config.shift
        self._decimation = max(config.sample_rate // _RATE, 1)
        self._taper = np.hanning(round(_WINDOW_SECONDS * config.sample_rate / self._decimation)).astype(np.float32)
        self._overlap = max(len(self._taper) * self._decimation - self._hop, 0)
        self._samples: Floats = np.zeros(self._overlap, np.float32)
        self._spectra: Spectra = np.zeros((2, len(self._taper) // 2 + 1), np.complex64)  # of the last two hops
        self._history = _History(
            ages=np.array([(0, 0, _KEY_HANGOVER, _TONE_HANGOVER, _SPEECH_MEMORY)], _AGES),
            residuals=np.full(_NOISE_MEMORY, np.inf),
            speech_like=np.zeros(_SPEECH_SPAN, np.bool_),
            centroid=np.zeros(1),
            unsteadiness=np.full(1, _USUAL_UNSTEADINESS),
        )
        self._verdicts: Flags = np.zeros(self._frames_per_hop - 1, np.bool_)  # not yet taken

    def push(self, samples: Floats, frame_count: int, *, last: bool) -> Flags:
        """Return verdicts for the frames that the front-end has just made of these samples."""
        samples = np.concatenate([self._samples, samples])
        hop_count = (len(samples) - self._overlap) // self._hop
        parts = [self._verdicts]
        for start in range(0, hop_count, _HOPS_AT_ONCE):
            by_hop = self._judge(samples[start * self._hop :], min(_HOPS_AT_ONCE, hop_count - start))
            parts.append(np.repeat(by_hop, self._frames_per_hop))
        verdicts = np.concatenate(parts)
        if last:  # the next run's frames count from its own first sample
            self._samples = samples[len(samples) - self._overlap :].copy()
            self._verdicts = np.repeat(verdicts[-1:], self._frames_per_hop - 1)
        else:
            self._samples = samples[hop_count * self._hop :].copy()
            self._verdicts = verdicts[frame_count:]
        return verdicts[:frame_count]

    def _judge(self, samples: Floats, hop_count: int) -> Flags:
        frames = np.empty((hop_count, len(self._taper)), np.float32)
        _cut(samples, self._hop, self._decimation, self._taper, frames)
        spectra = np.concatenate([self._spectra, np.fft.rfft(frames, norm="forward")])
        self._spectra = spectra[-2:]
        return _judge(spectra, self._history)


@vector_kernel
def _cut(samples: Floats, hop: int, decimation: int, taper: Floats, frames: Floats) -> None:
    """Decimate by adding neighbours. That aliases, but a steady tone stays steady."""
    for frame in range(len(frames)):
        row = frames[frame]
        row[:] = 0
        for offset in range(decimation):
            taken = samples[frame * hop + offset :: decimation]
            for n in range(len(row)):
                row[n] += taken[n] * taper[n]


@kernel
def _judge(spectra: Spectra, history: _History) -> Flags:
    """Return a verdict for each of the spectra, shaped (hops, bins), but the first two."""
    verdicts = np.empty(len(spectra) - 2, np.bool_)
    power, unsteady = np.empty((2, spectra.shape[1] - _LOWEST_BIN), np.float32)
    for hop in range(len(verdicts)):
        before = spectra[hop, _LOWEST_BIN:]
        now = spectra[hop + 1, _LOWEST_BIN:]
        after = spectra[hop + 2, _LOWEST_BIN:]
        _unsteady_power(before, now, after, power, unsteady)
        verdicts[hop] = _decide(_measure(power, unsteady), history)
    return verdicts


@vector_kernel
def _unsteady_power(before: Spectra, now: Spectra, after: Spectra, power: Floats, unsteady: Floats) -> None:
    """Fill in each bin's power, and its unsteady part. A steady sinusoid's phase advances alike in both hops."""
    for n in range(len(now)):
        middle = np.complex128(now[n]).conjugate()
        change = (after[n] * middle) * (before[n] * middle)
        cosine = change.real / (math.sqrt(change.real**2 + change.imag**2) + 1e-60)
        power[n] = middle.real**2 + middle.imag**2
        unsteady[n] = power[n] * min(_PHASE_SENSITIVITY * (1 - cosine), 1.0)


@vector_kernel
def _measure(power: Floats, unsteady: Floats) -> _Measures:
    """Both arrays are shaped (bins,), and are overwritten."""
    total = power.sum() + _TINY
    all_unsteady = unsteady.sum()

    low, high = _strongest_band(power)
    centroid = _centroid(power, low, high)
    power[low:high] = 0
    unsteady[low:high] = 0
    outside_first = power.sum()
    unsteady_outside_first = unsteady.sum()

    low, high = _strongest_band(power)
    second_centroid = _centroid(power, low, high)
    power[low:high] = 0
    unsteady[low:high] = 0
    outside_both = power.sum() + _TINY
    unsteady_outside_both = unsteady.sum() + _TINY
    magnitude = np.float32(0)
    for n in range(len(power)):
        magnitude += np.sqrt(power[n])
    flat = magnitude**2 / (len(power) - 2 * (2 * _BAND_RADIUS + 1))
    return _Measures(
        total,
        all_unsteady,
        outside_first,
        unsteady_outside_first,
        outside_both,
        unsteady_outside_both,
        float(flat),
        centroid,
        second_centroid,
    )


@kernel
def _strongest_band(power: Floats) -> tuple[int, int]:
    peak = int(power.argmax())
    return max(peak - _BAND_RADIUS, 0), min(peak + _BAND_RADIUS + 1, len(power))


@kernel
def _centroid(power: Floats, low: int, high: int) -> float:
    moment = 0.0
    for n in range(low, high):
        moment += n * power[n]
    return _LOWEST_BIN + moment / (float(power[low:high].sum()) + _TINY**2)


@kernel
def _is_near_any(frequency: float, frequencies: Doubles) -> bool:
    return bool((np.abs(frequency - frequencies) < _KEY_TOLERANCE * frequencies).any())


@kernel
def _has_key_frequencies(frame: _Measures) -> bool:
    lower = min(frame.centroid, frame.second_centroid)
    higher = max(frame.centroid, frame.second_centroid)
    return _is_near_any(lower, _KEY_ROWS) and _is_near_any(higher, _KEY_COLUMNS)


@kernel
def _noise_power(frame: _Measures, residuals: Doubles) -> float:
    """Noise is what lasts, or has a flat spectrum. The frame's residual joins `residuals`."""
    least = frame.unsteady_outside_first
    for n in range(len(residuals) - 1):
        residuals[n] = residuals[n + 1]
        least = min(least, residuals[n])
    residuals[-1] = frame.unsteady_outside_first
    return _NOISE_MARGIN * max(least, frame.flat)


@kernel
def _decide(frame: _Measures, history: _History) -> bool:
    """Take one more frame into the history, and tell whether there has lately been a tone and no speech."""
    ages = history.ages[0]
    noise = _noise_power(frame, history.residuals)

    is_audible = frame.total > _FAINTEST_TONE
    unsteadiness = frame.unsteady_outside_both / frame.outside_both
    if is_audible:  # a faint hum between sentences is steady too
        history.unsteadiness[0] += _UNSTEADINESS_RATE * (unsteadiness - history.unsteadiness[0])
    in_music = history.unsteadiness[0] < _MUSIC_UNSTEADINESS

    is_pure = frame.outside_both < min(noise + _PURE_RESIDUAL * frame.total, _MOST_NOISE * frame.total)
    is_pair = is_pure and frame.outside_first > noise + _SECOND_TONE * frame.total
    ages.keyless = ages.keyless + 1 if is_pair and _has_key_frequencies(frame) else 0
    is_key = ages.keyless >= _KEY_RUN
    holds_pitch = is_pure and abs(frame.centroid - history.centroid[0]) < _MOST_DRIFT * frame.centroid
    is_steady = frame.unsteady < _STEADY_RESIDUAL * frame.total
    history.centroid[0] = frame.centroid
    ages.key = 0 if is_key else ages.key + 1
    ages.unsteady = ages.unsteady + 1 if holds_pitch or is_steady else 0
    steady_run = _STEADY_RUN_IN_SPEECH if ages.speech < _SPEECH_MEMORY else _STEADY_RUN
    is_tone = is_audible and (in_music or is_key or ages.unsteady >= steady_run)
    if is_tone and is_pure and ages.tone >= _TONE_HANGOVER:
        ages.speech = max(ages.speech, _SPEECH_HANGOVER - _HANGOVER_AT_ONSET)
    if is_audible:  # silence after a tone belongs to its cadence
        ages.tone = 0 if is_tone else ages.tone + 1

    for n in range(_SPEECH_SPAN - 1):
        history.speech_like[n] = history.speech_like[n + 1]
    history.speech_like[-1] = (
        frame.unsteady_outside_first > noise + _FAINTEST_SPEECH * frame.total
        and frame.unsteady_outside_first > _SPEECH_UNSTEADINESS * frame.outside_first
        and ages.key >= _KEY_HANGOVER  # quick keys are mostly edges
        and (not in_music or frame.unsteady > _SPEECH_OVER_MUSIC * frame.total)
    )
    ages.speech = 0 if history.speech_like.sum() >= _SPEECH_COUNT else ages.speech + 1
    return bool(ages.tone < _TONE_HANGOVER and ages.speech >= _SPEECH_HANGOVER)
