"""Recordings that teach a network to tell languages apart, in the folders `ja`, `en` and `und`.

Each kind of voice also speaks Japanese or English, so that the kind of voice does not give the language away.
"""

import io
import lzma
import random
import subprocess
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import av
import numpy as np
import pyopenjtalk
import wordfreq

from hmnet._util.arrays import Floats
from hmnet.audio.files import read_audio
from hmnet.audio.pcm import resample
from hmnet_training.corpus.shards import SAMPLE_RATE

# wordfreq's codes. espeak-ng has the same, but for Chinese.
_OTHER_LANGUAGES = "ar bn cs da de el es fi fr he hi hu id it ko nl pl pt ro ru sv ta tr uk ur vi zh"
_ESPEAK_NAMES = {"zh": "cmn-latn-pinyin"}
_COMMON_ABROAD = ("zh", "ko", "vi")  # among visitors to Japan; they get thrice the share
_ESPEAK_VARIANTS = "m1 m2 m3 m4 m5 m6 m7 f1 f2 f3 f4 f5 klatt klatt2 klatt3"
_FLITE_VOICES = ("awb", "kal16", "rms", "slt")
_FREQUENT_WORDS = 3000
_BIT_RATE = 28_000  # as in the corpora, so that the codec does not give the language away


def write_voices(corpora: Path, asterisk_sounds: Path, made: Path) -> None:
    chance = random.Random(0)
    japanese = partial(chance.choice, _sentences(corpora / "ja-text/group-chat.txt.xz"))
    english = partial(chance.choice, _sentences(corpora / "en-text/meetings.txt.xz"))

    _write(made / "ja/open-jtalk", 8, lambda: _open_jtalk(japanese(), chance))
    _write(made / "ja/espeak", 5, lambda: _espeak(str(pyopenjtalk.g2p(japanese(), kana=True)), "ja", chance))
    _write(made / "en/flite", 10, lambda: _flite(english(), chance))
    _write(made / "en/espeak", 8, lambda: _espeak(english(), chance.choice(["en-us", "en-gb"]), chance))
    for language in _OTHER_LANGUAGES.split():
        minutes = 3 if language in _COMMON_ABROAD else 1
        _write(made / f"und/espeak-{language}", minutes, partial(_frequent_words, language, chance))
    for folder in sorted(asterisk_sounds.glob("??_??_?_*")):
        language = "en" if folder.name.startswith("en") else "und"
        _write(made / language / f"asterisk-{folder.name[:2]}", 8, partial(next, _prompts(folder, chance)))


def _sentences(path: Path) -> list[str]:
    with lzma.open(path, "rt", encoding="utf-8") as file:
        return [line.strip() for line in file if 3 < len(line) < 90]


def _open_jtalk(text: str, chance: random.Random) -> Floats:
    samples, rate = pyopenjtalk.tts(text, speed=chance.uniform(0.85, 1.3), half_tone=chance.uniform(-8, 3))
    return resample(np.asarray(samples / 32768, np.float32), rate, SAMPLE_RATE)


def _espeak(text: str, language: str, chance: random.Random) -> Floats:
    voice = f"{_ESPEAK_NAMES.get(language, language)}+{chance.choice(_ESPEAK_VARIANTS.split())}"
    speed = str(chance.randint(130, 200))
    pitch = str(chance.randint(25, 75))
    return _output_of(["espeak-ng", "--stdout", "-v", voice, "-s", speed, "-p", pitch], text)


def _flite(text: str, chance: random.Random) -> Floats:
    return _output_of(["flite", "-voice", chance.choice(_FLITE_VOICES), "-t", text, "-o", "/dev/stdout"])


def _frequent_words(language: str, chance: random.Random) -> Floats:
    """Say words drawn at random. They make no sense, but have the sounds of the language."""
    words = wordfreq.top_n_list(language, _FREQUENT_WORDS)
    by_rank = [1 / (rank + 20) for rank in range(len(words))]
    return _espeak(" ".join(chance.choices(words, by_rank, k=chance.randint(4, 16))), language, chance)


def _output_of(command: list[str], text: str = "") -> Floats:
    wav = subprocess.run(command, input=text.encode(), capture_output=True, check=True).stdout
    return resample(*read_audio(wav), SAMPLE_RATE)


def _prompts(folder: Path, chance: random.Random) -> Iterator[Floats]:
    """Yield the prompts of over a second and a half. The shorter ones are names, letters and beeps."""
    paths = sorted(folder.glob("*.g722"))
    chance.shuffle(paths)
    for path in paths:
        samples = resample(*read_audio(path), SAMPLE_RATE)
        if len(samples) > 1.5 * SAMPLE_RATE and "monkeys" not in path.name:
            yield samples


def _write(stem: Path, minutes: float, speak: Callable[[], Floats]) -> None:
    """Write numbered clips until they add up to so many minutes."""
    stem.parent.mkdir(exist_ok=True)
    missing = minutes * 60 * SAMPLE_RATE
    number = 0
    while missing > 0:
        samples = speak()
        stem.with_name(f"{stem.name}-{number}.opus").write_bytes(_as_opus(samples))
        missing -= len(samples)
        number += 1


def _as_opus(samples: Floats) -> bytes:
    buffer = io.BytesIO()
    with av.open(buffer, "w", "ogg") as container:
        stream = container.add_stream("libopus", SAMPLE_RATE, layout="mono", options={"compression_level": "3"})
        stream.bit_rate = _BIT_RATE
        frame = av.AudioFrame.from_ndarray(samples.clip(-1, 1)[None], format="flt", layout="mono")
        frame.sample_rate = SAMPLE_RATE
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return buffer.getvalue()
