"""Measure character error and punctuation on each kind of Japanese speech, or split the errors by their cause."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import hmnet
from common import JAPANESE, parser, row, table
from hmnet.model.model import Model
from hmnet_training.evaluation.evaluate import Evaluation, Trial, evaluate, load_trial
from hmnet_training.evaluation.replay import replaying
from hmnet_training.evaluation.tuning import with_search
from whisper_sets import chosen

CONVERSATION = ("lesson", "turn", "dialect")
WIDE_BEAMS = {"beam": 20, "word_beam": 15, "max_active": 6000}


def accuracy_row(kind: str, evaluation: Evaluation) -> None:
    summary = evaluation.summary()
    errors = evaluation.errors
    row(kind, errors.units, errors.percent, summary["sentence_end_f1"], summary["comma_f1"], summary["rtf"])


def print_accuracy(model: Model, speech: Mapping[str, Sequence[Trial]]) -> None:
    table(model.card.name, ["Kind", "Characters", "Error, %", "Sentence ends, F1", "Commas, F1", "CPU s per s"])
    recognizer = hmnet.Recognizer(model)
    recognizer.warm_up()
    evaluations = {kind: evaluate(recognizer, trials, jobs=1) for kind, trials in speech.items()}
    for kind, evaluation in evaluations.items():
        accuracy_row(kind, evaluation)
    outcomes = [outcome for kind in CONVERSATION for outcome in evaluations[kind].outcomes]
    accuracy_row(" + ".join(CONVERSATION), replace(evaluations["lesson"], outcomes=outcomes))


def unknown_percent(model: Model, trials: Sequence[Trial]) -> float:
    """Return the share of the transcripts' words that the lexicon lacks in that spelling."""
    lexicon = model.decoding_networks["words"].lexicon
    words = [entry.term.text for trial in trials for entry in JAPANESE.read(trial.utterance.text)]
    return 100 * sum(not lexicon.entries_written(word) for word in words) / len(words)


def print_causes(model: Model, speech: Mapping[str, Sequence[Trial]]) -> None:
    table(f"{model.card.name}, %", ["Kind", "Error", "With wide beams", "Lattice oracle", "Unknown words"])
    model = replaying(model)
    wide = with_search(model, "words", model.card.units["words"].search.model_copy(update=WIDE_BEAMS))
    for kind, trials in speech.items():
        usual = evaluate(hmnet.Recognizer(model), trials, lattices=True, jobs=1)
        widened = evaluate(hmnet.Recognizer(wide), trials, jobs=1)
        oracle = usual.summary()["lattice_error_percent"]
        row(kind, usual.errors.percent, widened.errors.percent, oracle, unknown_percent(model, trials))


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("models", nargs="+")
    arguments.add_argument("--set", default="test")
    arguments.add_argument("--causes", action="store_true", help="vocabulary, search, or the models' scores")
    args = arguments.parse_args()
    kinds = chosen(args.corpora, args.set, [*CONVERSATION, "sentence"])
    speech = {kind: [load_trial(utterance) for utterance in utterances] for kind, utterances in kinds.items()}
    for name in args.models:
        (print_causes if args.causes else print_accuracy)(hmnet.load(name).model, speech)


if __name__ == "__main__":
    main()
