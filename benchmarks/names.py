"""Measure surnames, prefectures and lone short replies, said by Open JTalk's voice.

Names are synthesised from their readings, and count as right only in the list's spelling. Of two surnames that sound
alike, one is therefore always wrong. Where the table says so, the words around a name are among the templates of
`recipes/ja-words.toml`; the other rows show how far that carries.
"""

import csv
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyopenjtalk
import soxr

import hmnet
from common import JAPANESE, RATE, parser, row, table
from hmnet._util.arrays import Floats
from hmnet._util.textfile import read_text

SURNAMES = 200
REPLIES = ("はい", "いいえ", "うん", "ええ")
DIGITS = ("ゼロ", "いち", "に", "さん", "よん", "ご", "ろく", "なな", "はち", "きゅう")
SPEEDS = (0.9, 1.1)
HALF_TONES = (-6, 0, 3)
MARGIN = np.zeros(RATE // 4, np.float32)


class Case(NamedTuple):
    """Something to say, and the spellings that are right for it."""

    group: str
    spoken: str
    right: tuple[str, ...]
    alone: bool = False  # nothing else may be in the text
    speed: float = 1
    half_tone: float = 0


def listed(path: Path, kind: str) -> list[dict[str, str]]:
    return [entry for entry in csv.DictReader(read_text(path).splitlines(), delimiter="\t") if entry["kind"] == kind]


def cases(corpora: Path) -> Iterator[Case]:
    surnames = sorted(listed(corpora / "ja-words/names.tsv.xz", "surname"), key=lambda entry: -int(entry["count"]))
    for entry in surnames[:SURNAMES]:
        yield Case("Surname + さん (a template)", f"{entry['reading']}さん", (entry["word"],))
        yield Case("Surname + と申します (a template)", f"{entry['reading']}と申します", (entry["word"],))
    for entry in surnames[:SURNAMES:4]:
        yield Case(
            "隣の + every fourth surname + さんなら", f"隣の{entry['reading']}さんなら帰りました", (entry["word"],)
        )
    for entry in listed(corpora / "ja-words/places.tsv.xz", "prefecture"):
        yield Case("Prefecture alone (a template)", entry["word"], (entry["word"],))
        yield Case("来週も + prefecture + を回ります", f"来週も{entry['word']}を回ります", (entry["word"],))
    for speed, half_tone in product(SPEEDS, HALF_TONES):
        for reply in REPLIES:
            yield Case("Lone reply", reply, (reply,), True, speed, half_tone)
        for value, digit in enumerate(DIGITS):
            spellings = (str(value), "ゼロ") if value == 0 else (str(value),)
            yield Case("Lone digit", digit, spellings, True, speed, half_tone)


def synthesised(case: Case) -> Floats:
    samples, rate = pyopenjtalk.tts(case.spoken, speed=case.speed, half_tone=case.half_tone)
    samples = soxr.resample(samples, rate, RATE)
    return np.concatenate([MARGIN, samples / np.abs(samples).max() / 2, MARGIN], dtype=np.float32)


def is_right(case: Case, text: str) -> bool:
    """Texts are compared as they are scored: without punctuation, and with numerals spelt in one way."""
    result = "".join(JAPANESE.scoring_units(text))
    spellings = ["".join(JAPANESE.scoring_units(spelling)) for spelling in case.right]
    if case.alone:
        return result in spellings
    return any(spelling in result for spelling in spellings)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("models", nargs="+")
    args = arguments.parse_args()
    recognizers = [hmnet.load(name) for name in args.models]
    outcomes: dict[str, list[list[bool]]] = {}  # by group: (cases, models)
    for case in cases(args.corpora):
        samples = synthesised(case)
        texts = [recognizer.recognize(samples, sample_rate=RATE).text for recognizer in recognizers]
        outcomes.setdefault(case.group, []).append([is_right(case, text) for text in texts])
    table("Right, %", ["Speech", "Cases", *args.models])
    for group, rights in outcomes.items():
        row(group, len(rights), *(100 * np.mean(rights, axis=0)).tolist())


if __name__ == "__main__":
    main()
