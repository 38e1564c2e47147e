"""Measure added words: recall of names that the lexicon lacks, the cost to other words, and the time to add 1,000.

The corpus has few unknown names, so every katakana word of the dev set is taken out of the lexicon first.
"""

import time
from dataclasses import replace

import numpy as np

import hmnet
from common import JAPANESE, parser, row, table, trials
from hmnet.lm.decoding_network import DecodingNetwork
from hmnet.lm.ngram import NEVER
from hmnet.model.model import Model
from hmnet.options import Options
from hmnet.text.japanese.kana import is_katakana
from hmnet_training.evaluation.evaluate import Evaluation, evaluate
from hmnet_training.evaluation.replay import replaying


def without(model: Model, names: set[str]) -> Model:
    network = model.decoding_networks["words"]
    numbers = [number for number, term in enumerate(network.lexicon.terms()) if term.text in names]
    costs = np.where(np.isin(network.ngram.words, numbers), np.float32(NEVER), network.ngram.costs)
    reduced = DecodingNetwork(network.lexicon, replace(network.ngram, costs=costs))
    return replace(model, decoding_networks={**model.decoding_networks, "words": reduced})


def figures(evaluation: Evaluation, names: set[str]) -> tuple[float, float]:
    """Return the names' recall, and the character error of the sentences that have none."""
    recalled = []
    nameless = []
    for outcome in evaluation.outcomes:
        said = [name for name in names if name in outcome.utterance.text]
        recalled += [name in outcome.result.text for name in said]
        if not said:
            nameless.append(outcome)
    return 100 * float(np.mean(recalled)), replace(evaluation, outcomes=nameless).errors.percent


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("models", nargs="+")
    args = arguments.parse_args()
    speech = trials(args.corpora / "ja/dev.tsv")
    terms = {entry.term.text for trial in speech for entry in JAPANESE.read(trial.utterance.text)}
    names = {text for text in terms if is_katakana(text) and len(text) > 2}
    table(f"{len(names)} names", ["Model", "Added", "Recall, %", "Other sentences' error, %", "Time to add, ms"])
    for model in args.models:
        recognizer = hmnet.Recognizer(without(replaying(hmnet.load(model).model), names))
        recognizer.warm_up(everything=True)
        lexicon = recognizer.model.decoding_networks["words"].lexicon
        others = [term.text for term in lexicon.terms() if len(term.reading) > 3]
        decoys = np.random.default_rng(0).choice(others, 1000 - len(names), replace=False).tolist()
        for words in ([], sorted(names), sorted(names) + decoys):
            started = time.perf_counter()
            recognizer.prepare(Options.of(words=words))
            milliseconds = 1000 * (time.perf_counter() - started)
            row(model, len(words), *figures(evaluate(recognizer, speech, words=words), names), milliseconds)


if __name__ == "__main__":
    main()
