"""Compare the variable-order class n-gram with Kneser-Ney, on five texts together and on a small domain.

Perplexities, for each original word, are logged. Both kinds see one text with one lexicon, and no word list.
"""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyopenjtalk
import soxr

import hmnet
from common import RATE, parser, row, trials
from hmnet._util.textfile import read_text
from hmnet.model.model import Model
from hmnet_training.corpus.utterance import Utterance
from hmnet_training.evaluation.evaluate import Trial, evaluate
from hmnet_training.evaluation.replay import replaying
from hmnet_training.jobs import Workspace, log
from hmnet_training.lm.text import Text, read_lines
from hmnet_training.lm.vocabulary import Ingredients, build_words

TEXTS = ("balanced", "chat", "examples", "film", "hotel")
KINDS = (("kneser-ney", 2), ("kneser-ney", 3), ("class", 2))
SIZE = 1_000_000
HELD_OUT_LINES = 2000
SPOKEN_LINES = 40


def synthesised(text: str) -> Trial:
    samples, rate = pyopenjtalk.tts(text)
    return Trial(Utterance(text, Path(), text), soxr.resample(samples / 65536, rate, RATE).astype(np.float32))


def compare(name: str, model: Model, text: Text, dev: Text, speech: Sequence[Trial]) -> None:
    for kind, order in KINDS:
        words = build_words(Ingredients([text], dev), "ja", model.card.phones, order, SIZE, kind)
        recognizer = hmnet.Recognizer(replace(model, decoding_networks={"words": words}))
        row(name, kind, order, f"{evaluate(recognizer, speech).errors.percent:.1f}% character error")


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--work", type=Path, default=Path("work"), help="where the read text is kept")
    args = arguments.parse_args()
    logging.basicConfig(format="%(message)s")
    log.setLevel(logging.INFO)
    model = replaying(hmnet.load("ja-neural").model)
    work = Workspace(args.work)

    def lines_of(name: str) -> list[str]:
        return list(dict.fromkeys(read_text(args.corpora / f"ja-text/{name}.txt.xz").splitlines()))

    hotel = lines_of("hotel")
    held_out = hotel[-HELD_OUT_LINES:]
    spoken = [synthesised(text) for text in held_out[:: HELD_OUT_LINES // SPOKEN_LINES]]
    compare("hotel", model, work.step(read_lines, hotel[:-HELD_OUT_LINES], "ja"), read_lines(held_out, "ja"), spoken)

    dev = trials(args.corpora / "ja/dev.tsv")
    everything = Text.joined(work.step(read_lines, lines_of(name), "ja") for name in TEXTS)
    compare("all", model, everything, read_lines([trial.utterance.text for trial in dev], "ja"), dev)


if __name__ == "__main__":
    main()
