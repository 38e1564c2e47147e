"""Measure grammars: 100 and 1,000 sentences, rivals that differ by one word, short commands, and AN4's small tasks."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

import hmnet
from common import JAPANESE, RATE, parser, row, table, trials
from hmnet._util.textfile import read_text
from hmnet_training.evaluation.evaluate import Trial, evaluate
from hmnet_training.evaluation.replay import replaying
from mismatch import percent, turn_trials

DIGITS = "ZERO OH ONE TWO THREE FOUR FIVE SIX SEVEN EIGHT NINE".split()  # noqa: SIM905
COMMANDS = 100
LIST_LENGTH = 100


def rates(recognizer: hmnet.Recognizer, speech: Sequence[Trial], phrases: Sequence[str]) -> tuple[float, float]:
    """Return the percentages of utterances that are right, and of those for which nothing is accepted."""
    outcomes = evaluate(recognizer, speech, grammar=list(phrases)).outcomes
    right = [not outcome.errors.percent for outcome in outcomes]
    rejected = [not outcome.result.text for outcome in outcomes]
    return percent(right), percent(rejected)


def rivals(texts: Sequence[str]) -> list[str]:
    """Return each sentence with one word of two characters or more replaced by such a word from another."""
    random = np.random.default_rng(0)
    words = [[entry.term.text for entry in JAPANESE.read(text) if len(entry.term.text) > 1] for text in texts]
    pool = [word for own in words for word in own]
    return [
        text.replace(random.choice(own), random.choice(pool), 1) for text, own in zip(texts, words, strict=True) if own
    ]


def other_sentences(corpora: Path, count: int) -> list[str]:
    """Return sentences that nobody in the test speech says."""
    lines = read_text(corpora / "ja-text/examples.txt.xz").splitlines()
    plain = (line for line in lines if re.fullmatch("[、。ぁ-ヺ一-龥ー]+", line))
    readable = (line for line in plain if all(entry.phones for entry in JAPANESE.read(line)))
    return list(islice(readable, count))


def turns(model: str, corpora: Path, name: str) -> None:
    """Each half of the turns is in a list once, and outside one once. Other sentences fill the lists up."""
    recognizer = hmnet.Recognizer(replaying(hmnet.load(model).model))
    speech = turn_trials(corpora, name)
    texts = [trial.utterance.text for trial in speech]
    fillers = ["はい", "いいえ", *other_sentences(corpora, LIST_LENGTH)]
    accepted = []
    rejected = []
    for half in (texts[::2], texts[1::2]):
        phrases = list(dict.fromkeys([*half, *fillers]))[:LIST_LENGTH]
        for text, trial in zip(texts, speech, strict=True):
            result = recognizer.recognize(trial.samples, sample_rate=RATE, grammar=phrases)
            if text in phrases:
                accepted.append(JAPANESE.scoring_units(result.text) == JAPANESE.scoring_units(text))
            else:
                rejected.append(not result.text)
    table("Turns of dialogues, against a list of 100", ["Model", "In it", "Right, %", "Not in it", "Rejected, %"])
    row(model, len(accepted), percent(accepted), len(rejected), percent(rejected))


def cut_words(speech: Sequence[Trial]) -> list[Trial]:
    """Cut single words out of the sentences, as stand-ins for commands."""
    aligner = hmnet.load("ja-hmnet")
    cuts: dict[tuple[str, ...], Trial] = {}
    for utterance, samples in speech:
        for word in aligner.align(samples, utterance.text, sample_rate=RATE).words:
            if 5 <= len(word.phones) <= 8:
                cut = np.pad(samples[round((word.start - 0.02) * RATE) : round((word.end + 0.02) * RATE)], RATE // 4)
                phones = tuple(phone.text for phone in word.phones)
                cuts.setdefault(phones, Trial(replace(utterance, text=word.text), cut))
    return list(cuts.values())[: 2 * COMMANDS]


def japanese(model: str, corpora: Path, name: str) -> None:
    recognizer = hmnet.Recognizer(replaying(hmnet.load(model).model))
    speech = trials(corpora / f"ja/{name}.tsv")
    texts = [trial.utterance.text for trial in speech]
    others = other_sentences(corpora, 1000)
    near = [text for text in rivals(texts) if text not in texts]
    words = cut_words(speech)
    commands = [trial.utterance.text for trial in words[:COMMANDS]]
    table(model, ["Grammar", "Right, %", "Rejected, %"])
    row("1,000 sentences, with those spoken", *rates(recognizer, speech, texts + others[len(texts) :]))
    row("1,000 sentences, without them", *rates(recognizer, speech, others))
    row("those spoken, and rivals one word away", *rates(recognizer, speech, texts + near))
    row("only the rivals", *rates(recognizer, speech, near))
    row("100 single words, one of them spoken", *rates(recognizer, words[:COMMANDS], commands))
    row("100 single words, another spoken", *rates(recognizer, words[COMMANDS:], commands))


def english(model: Path, corpora: Path) -> None:
    recognizer = hmnet.load(model)
    speech = trials(corpora / "an4/test.tsv")
    isolated = [trial for trial in speech if " " not in trial.utterance.text]
    strings = [trial for trial in speech if set(trial.utterance.text.split()) <= set(DIGITS)]
    vocabulary = [term.text for term in recognizer.model.decoding_networks["words"].lexicon.terms()[2:]]
    table("AN4", ["Task", "Utterances", "Word error, %", "Sentence error, %"])
    for task, own, grammar in (
        ("isolated words", isolated, vocabulary),
        ("digit strings", strings, f"public <s> = ({'|'.join(DIGITS)})+;"),
    ):
        evaluation = evaluate(recognizer, own, grammar=grammar)
        wrong = [outcome.errors.percent > 0 for outcome in evaluation.outcomes]
        row(task, len(own), evaluation.errors.percent, percent(wrong))


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("models", nargs="*")
    arguments.add_argument("--an4", type=Path, help="a model trained on AN4")
    arguments.add_argument("--set", default="test")
    arguments.add_argument("--only-turns", action="store_true")
    args = arguments.parse_args()
    for model in args.models:
        turns(model, args.corpora, args.set)
        if not args.only_turns:
            japanese(model, args.corpora, args.set)
    if args.an4:
        english(args.an4, args.corpora)


if __name__ == "__main__":
    main()
