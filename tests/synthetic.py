"""Synthesised speech for the tests. Open JTalk's voice is none of the speakers that the models were trained on."""

import io
import re
from functools import cache

import numpy as np
import pyopenjtalk
import soundfile
import soxr

RATE = 16000
HOTEL = "このホテルの予約をお願いします"
THANKS = "どうもありがとうございました"
WEATHER = "いい天気になりましたね"


@cache
def say(text, speed=1.0, half_tone=0.0):
    samples, rate = pyopenjtalk.tts(text, speed=speed, half_tone=half_tone)
    samples = soxr.resample(samples, rate, RATE)
    return np.rint(samples * 16000 / np.abs(samples).max()).astype(np.int16)


def talk(*texts, pause=1.5):
    gap = np.zeros(round(pause * RATE), np.int16)
    return np.concatenate([part for text in texts for part in (say(text), gap)])


@cache
def say_low(text):
    """A second speaker: the same voice with a longer vocal tract and a lower pitch."""
    return soxr.resample(say(text, speed=1.25, half_tone=-5), 0.8 * RATE, RATE)


def dialogue(pause=0.2, reply=THANKS):
    """Return three turns by two speakers, and the times of the turns. The pauses are too short to end a segment."""
    turns = [_trimmed(samples) for samples in (say(HOTEL), say_low(reply), say(WEATHER))]
    gap = np.zeros(round(pause * RATE), np.int16)
    starts = np.cumsum([0] + [len(turn) + len(gap) for turn in turns[:-1]])
    times = [(start / RATE, (start + len(turn)) / RATE) for start, turn in zip(starts, turns, strict=True)]
    return np.concatenate([part for turn in turns for part in (turn, gap)]), times


def _trimmed(samples):
    loud = np.flatnonzero(np.abs(samples) > 300)
    return samples[max(loud[0] - 800, 0) : loud[-1] + 800]


def encode(samples, rate=RATE, format="WAV", subtype=None):
    file = io.BytesIO()
    soundfile.write(file, samples, rate, subtype, format=format)
    return file.getvalue()


def plain(text):
    return re.sub("[、。？ ]", "", text)
