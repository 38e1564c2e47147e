"""Speech with punctuated transcripts, for weighing pauses against wording."""

import gzip
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from hmnet_training.corpus.utterance import Utterance

_PROMPT_TEXTS = "usr/share/doc/asterisk-core-sounds-en/core-sounds-en.txt.gz"
_PROMPT_SOUNDS = "usr/share/asterisk/sounds/en_US_f_Allison"
_PROMPT = re.compile(r"(?m)^([\w-]+): ([A-Z][^][*#<(\n]*[a-z][.?] +[A-Z][^][*#<(\n]*)$")  # of several plain sentences


def with_marks(speech: Iterable[Utterance]) -> Iterator[Utterance]:
    """Yield those of LibriSpeech's utterances whose marks are listed. It has none of its own."""
    lines = Path(__file__).with_name("marks.txt").read_text().splitlines()
    marks = {name: places for name, *places in (line.split() for line in lines if not line.startswith("#"))}
    for utterance in speech:
        if utterance.id in marks:
            words = utterance.text.lower().split()
            for place in marks[utterance.id]:
                words[int(place[:-1]) - 1] += place[-1]
            yield replace(utterance, text=" ".join(words))


def prompts(root: Path) -> Iterator[Utterance]:
    """Yield Asterisk's telephone prompts. Their sentences are short, as in conversation and not in novels."""
    for name, text in _PROMPT.findall(gzip.decompress((root / _PROMPT_TEXTS).read_bytes()).decode()):
        if (audio := root / _PROMPT_SOUNDS / f"{name}.g722").exists():
            yield Utterance(name, audio, " ".join(text.split()))


def manifest_of(speech: Iterable[Utterance]) -> str:
    rows = (f"{utterance.id}\t{utterance.audio.absolute()}\t{utterance.text}\n" for utterance in speech)
    return "id\taudio\ttext\n" + "".join(rows)
