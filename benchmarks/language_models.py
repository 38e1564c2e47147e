"""Compare the variable-order class n-gram with Kneser-Ney, on all the text and on a small domain.

Perplexities, for each original word, are logged. Both kinds see one text with one lexicon, and no word list.
"""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyopenjtalk
import soxr

import hmnet
from common import RATE, parser, row, trials
from hmnet._util.textfile import read_text
from hmnet_training.corpus.utterance import Utterance
from hmnet_training.evaluation.evaluate import Trial, evaluate
from hmnet_training.evaluation.replay import replaying
from hmnet_training.jobs import Workspace, log
from hmnet_training.lm.text import BREAK, Text, read_lines
from hmnet_training.lm.vocabulary import build_words

HELD_OUT_LINES, SPOKEN_LINES = 2000, 40


def joined(texts: list[Text]) -> Text:
    firsts = np.cumsum([0, *(len(text.entries) for text in texts)])
    tokens = [
        np.where(text.tokens == BREAK, BREAK, text.tokens + first) for text, first in zip(texts, firsts, strict=False)
    ]
    return Text([entry for text in texts for entry in text.entries], np.concatenate(tokens).astype(np.int32))


def synthesised(text: str) -> Trial:
    samples, rate = pyopenjtalk.tts(text)
    return Trial(Utterance(text, Path(), text), soxr.resample(samples / 65536, rate, RATE).astype(np.float32))


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument(
        "--work", type=Path, default=Path("work"), help="a training folder, whose read text is reused"
    )
    args = arguments.parse_args()
    logging.basicConfig(format="%(message)s")
    log.setLevel(logging.INFO)
    model, work, dev = (
        replaying(hmnet.load("ja-neural").model),
        Workspace(args.work),
        trials(args.corpora / "ja/dev.tsv"),
    )
    files = {
        path.name: list(dict.fromkeys(read_text(path).splitlines()))
        for path in sorted(args.corpora.glob("ja-text/*.xz"))
    }
    hotel, held_out = files["hotel.txt.xz"][:-HELD_OUT_LINES], files["hotel.txt.xz"][-HELD_OUT_LINES:]
    spoken = [synthesised(text) for text in held_out[:: HELD_OUT_LINES // SPOKEN_LINES]]
    for name, sources, lines, speech in (
        ("hotel", [hotel], held_out, spoken),
        ("all", files.values(), [trial.utterance.text for trial in dev], dev),
    ):
        text = joined([work.step(read_lines, source, "ja") for source in sources])
        for kind, order in (("kneser-ney", 2), ("kneser-ney", 3), ("class", 2)):
            words = build_words(
                [text], {}, [], read_lines(lines, "ja"), "ja", model.card.phones, order, 1_000_000, kind
            )
            recognizer = hmnet.Recognizer(replace(model, decoding_networks={**model.decoding_networks, "words": words}))
            row(name, kind, order, f"{evaluate(recognizer, speech).errors.percent:.1f}% character error")


if __name__ == "__main__":
    main()
