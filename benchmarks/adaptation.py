"""Measure speaker adaptation: error against the amount of speech, and AN4 without transcripts."""

from collections import defaultdict
from pathlib import Path

import hmnet
from common import RATE, parser, row, seconds, table, trials
from hmnet.adaptation.fitting import METHODS
from hmnet_training.evaluation.evaluate import Trial, evaluate
from hmnet_training.jobs import total

MOST_SENTENCES = 10


def by_speaker(manifest: Path) -> list[list[Trial]]:
    speakers = defaultdict(list)
    for trial in trials(manifest):
        speakers[trial.utterance.speaker].append(trial)
    return list(speakers.values())


def adapted_error(
    recognizer: hmnet.Recognizer, pairs: list[tuple[list[Trial], list[Trial]]], transcribed: bool, method: str
) -> float:
    """Each pair is a speaker's speech to adapt to, and speech to score."""
    errors = []
    for given, scored in pairs:
        speech = [(trial.samples, trial.utterance.text if transcribed else None) for trial in given]
        profile = recognizer.adapt(speech, sample_rate=RATE, method=method) if given else None
        errors.append(evaluate(recognizer, scored, profile=profile).errors)
    return total(errors).percent


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--set", default="test")
    arguments.add_argument("--an4", type=Path, help="a model trained on AN4; measure only that")
    args = arguments.parse_args()
    if args.an4:
        recognizer, speakers = hmnet.load(args.an4), by_speaker(args.corpora / "an4/test.tsv")
        table("AN4, word error in percent", ["Unadapted", "Adapted to each speaker without transcripts"])
        row(*(adapted_error(recognizer, [(own * adapt, own) for own in speakers], False, "all") for adapt in (0, 1)))
        return
    recognizer = hmnet.load("ja-hmnet")
    speakers = [own for own in by_speaker(args.corpora / f"ja/{args.set}.tsv") if len(own) > MOST_SENTENCES]
    table(
        f"Character error in percent, on {len(speakers)} speakers' other sentences",
        ["Sentences", "Seconds", "Method", "Error"],
    )
    runs = [(0, "all", True), (1, "all", True), (3, "all", True), (MOST_SENTENCES, "all", False)]
    for count, method, transcribed in runs + [(MOST_SENTENCES, method, True) for method in METHODS["gaussian"]]:
        pairs = [(own[:count], own[MOST_SENTENCES:]) for own in speakers]
        amount = sum(seconds(given) for given, _ in pairs) / len(pairs)
        row(
            count,
            amount,
            method + ", no transcripts" * (not transcribed),
            adapted_error(recognizer, pairs, transcribed, method),
        )


if __name__ == "__main__":
    main()
