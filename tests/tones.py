"""Generated sounds that telephone users meet and that are not speech, as floats at `synthetic.RATE`."""

import numpy as np
import soxr

from synthetic import RATE, encode


def times(seconds):
    return np.arange(round(seconds * RATE)) / RATE


def sines(hertz, seconds):
    return np.mean([np.sin(2 * np.pi * each * times(seconds)) for each in hertz], axis=0)


def cadence(hertz, on, off, count, modulation=0):
    tone = sines(hertz, on) * (1 + 0.85 * np.sin(2 * np.pi * modulation * times(on))) / 1.85
    return np.tile(np.append(tone, 0 * times(off)), count)


def keys(digits, on, off):
    places = ["123456789*0#".index(digit) for digit in digits]
    pairs = [((697, 770, 852, 941)[place // 3], (1209, 1336, 1477)[place % 3]) for place in places]
    return np.concatenate([cadence(pair, on, off, 1) for pair in pairs])


def note(semitones, seconds, partials, decay):
    """A note so many semitones above 440 Hz, whose partials die away at `decay` per second."""
    hertz = 440 * 2 ** (semitones / 12)
    wave = sum(sines([n * hertz], seconds) / n for n in partials if n * hertz < RATE / 2)
    return wave * np.exp(-decay * times(seconds)) / 3


def melody(seconds_per_note, count, partials=(1,), decay=0, chord=(0,), seed=0):
    roots = np.random.default_rng(seed).choice([-9, -7, -5, -4, -2, 0, 2, 3, 5, 7], count)
    chords = [[note(root + step, seconds_per_note, partials, decay) for step in chord] for root in roots]
    return np.concatenate([np.mean(notes, axis=0) for notes in chords])


def by_telephone(samples, noise=0.003, seed=0):
    """Add hiss, and return a file of 8 kHz mu-law."""
    narrow = soxr.resample(samples, RATE, 8000)
    narrow += np.random.default_rng(seed).normal(0, noise, len(narrow))
    return encode(narrow.clip(-1, 1), 8000, subtype="ULAW")


TONES = {
    "ring-back, Japan": cadence([400], 1, 2, 2, modulation=16),
    "ring-back, America": cadence([440, 480], 2, 1, 2),
    "ring-back, Britain": cadence([400, 450], 0.4, 0.2, 5),
    "ring-back, Europe": cadence([425], 1, 2, 2),
    "busy, Japan": cadence([400], 0.5, 0.5, 4),
    "congestion, America": cadence([480, 620], 0.25, 0.25, 8),
    "dial tone, America": cadence([350, 440], 3, 0, 1),
    "special information": np.concatenate([cadence([hertz], 0.33, 0, 1) for hertz in (950, 1400, 1800)]),
    "fax": cadence([2100], 2, 0.5, 1),
    "beeps": cadence([1000], 0.15, 0.35, 6),
    "buzzer": np.tile(np.append(note(2, 0.3, (1, 3, 5, 7), 0), 0 * times(0.3)), 5),
    "keys": keys("0312345#", 0.12, 0.15),
    "fast keys": keys("0906789*12", 0.05, 0.05),
    "sine melody": melody(0.25, 16),
    "music box": melody(0.3, 14, (1, 2, 3, 4, 5), 4, seed=1),
    "chords": melody(0.5, 8, (1, 2, 3, 4), 2, (-12, 0, 4, 7), seed=2),
}
