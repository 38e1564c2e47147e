"""Measure grammars: 1,000 sentences, rivals that differ by one word, short commands, and AN4's small tasks."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

import hmnet
from common import JAPANESE, RATE, parser, row, table, trials
from hmnet._util.textfile import read_text
from hmnet_training.evaluation.evaluate import Trial, evaluate
from hmnet_training.evaluation.replay import replaying

DIGITS = "ZERO OH ONE TWO THREE FOUR FIVE SIX SEVEN EIGHT NINE".split()  # noqa: SIM905
COMMANDS = 100


def rates(recognizer: hmnet.Recognizer, speech: Sequence[Trial], phrases: Sequence[str]) -> tuple[float, float]:
    """Return the percentages of utterances that are right, and of those for which nothing is accepted."""
    outcomes = evaluate(recognizer, speech, grammar=list(phrases)).outcomes
    return 100 * float(np.mean([not o.errors.percent for o in outcomes])), 100 * float(
        np.mean([not o.result.text for o in outcomes])
    )


def rivals(texts: Sequence[str]) -> list[str]:
    """Return each sentence with one word of two characters or more replaced by such a word from another."""
    random, words = (
        np.random.default_rng(0),
        [[e.term.text for e in JAPANESE.read(text) if len(e.term.text) > 1] for text in texts],
    )
    pool = [word for own in words for word in own]
    return [
        text.replace(random.choice(own), random.choice(pool), 1) for text, own in zip(texts, words, strict=True) if own
    ]


def cut_words(speech: Sequence[Trial]) -> list[Trial]:
    """Cut single words out of the sentences, as stand-ins for commands."""
    aligner, cuts = hmnet.load("ja-hmnet"), {}
    for utterance, samples in speech:
        for word in aligner.align(samples, utterance.text, sample_rate=RATE).words:
            if 5 <= len(word.phones) <= 8:
                cut = np.pad(samples[round((word.start - 0.02) * RATE) : round((word.end + 0.02) * RATE)], RATE // 4)
                cuts.setdefault(
                    tuple(phone.text for phone in word.phones), Trial(replace(utterance, text=word.text), cut)
                )
    return list(cuts.values())[: 2 * COMMANDS]


def japanese(model: str, corpora: Path, name: str) -> None:
    recognizer, speech = hmnet.Recognizer(replaying(hmnet.load(model).model)), trials(corpora / f"ja/{name}.tsv")
    texts = [trial.utterance.text for trial in speech]
    lines = (
        line
        for line in read_text(corpora / "ja-text/examples.txt.xz").splitlines()
        if re.fullmatch("[、。ぁ-ヺ一-龥ー]+", line)
    )
    others = [line for line, _ in zip(lines, range(1100), strict=False) if all(e.phones for e in JAPANESE.read(line))][
        :1000
    ]
    words, near = cut_words(speech), [text for text in rivals(texts) if text not in texts]
    commands = [trial.utterance.text for trial in words[:COMMANDS]]
    table(model, ["Grammar", "Right, %", "Rejected, %"])
    row("1,000 sentences, with those spoken", *rates(recognizer, speech, texts + others[len(texts) :]))
    row("1,000 sentences, without them", *rates(recognizer, speech, others))
    row("those spoken, and rivals one word away", *rates(recognizer, speech, texts + near))
    row("only the rivals", *rates(recognizer, speech, near))
    row("100 single words, one of them spoken", *rates(recognizer, words[:COMMANDS], commands))
    row("100 single words, another spoken", *rates(recognizer, words[COMMANDS:], commands))


def english(model: Path, corpora: Path) -> None:
    recognizer, speech = hmnet.load(model), trials(corpora / "an4/test.tsv")
    isolated = [trial for trial in speech if " " not in trial.utterance.text]
    strings = [trial for trial in speech if set(trial.utterance.text.split()) <= set(DIGITS)]
    vocabulary = [term.text for term in recognizer.model.decoding_networks["words"].lexicon.terms()[2:]]
    table("AN4", ["Task", "Utterances", "Word error, %", "Sentence error, %"])
    for task, own, grammar in (
        ("isolated words", isolated, vocabulary),
        ("digit strings", strings, f"public <s> = ({'|'.join(DIGITS)})+;"),
    ):
        evaluation = evaluate(recognizer, own, grammar=grammar)
        row(
            task,
            len(own),
            evaluation.errors.percent,
            100 * float(np.mean([o.errors.percent > 0 for o in evaluation.outcomes])),
        )


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("models", nargs="*")
    arguments.add_argument("--an4", type=Path, help="a model trained on AN4")
    arguments.add_argument("--set", default="test")
    args = arguments.parse_args()
    for model in args.models:
        japanese(model, args.corpora, args.set)
    if args.an4:
        english(args.an4, args.corpora)


if __name__ == "__main__":
    main()
