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


def encode(samples, rate=RATE, format="WAV", subtype=None):
    file = io.BytesIO()
    soundfile.write(file, samples, rate, subtype, format=format)
    return file.getvalue()


def plain(text):
    return re.sub("[、。？ ]", "", text)
