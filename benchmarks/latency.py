"""How soon a stream gives stable words and finals, in the time of the audio, and what that costs in errors."""

import re
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

import hmnet
from common import JAPANESE, RATE, parser, row, table, trials
from hmnet.results import Event, Final, Partial, Segment
from hmnet_training.evaluation.evaluate import Trial
from hmnet_training.evaluation.scoring import Errors, count_errors
from hmnet_training.jobs import total

PIECE = RATE // 50
SILENCE_AFTER = 2 * RATE


class Turn(NamedTuple):
    """What one turn's stream gave."""

    final_delay: float  # after its last word
    stable_delays: list[float]  # after each word
    cut_in_a_sentence: bool
    errors: Errors


def timed_events(recognizer: hmnet.Recognizer, trial: Trial, **options: object) -> Iterator[tuple[float, Event]]:
    stream = recognizer.stream(RATE, **options)
    samples = np.pad(trial.samples, (0, SILENCE_AFTER))
    for start in range(0, len(samples), PIECE):
        for event in stream.feed(samples[start : start + PIECE]):
            yield stream.duration, event
    for event in stream.finish():
        yield stream.duration, event


def stable_delays(segment: Segment, arrived: float, partials: list[tuple[float, Partial]]) -> list[float]:
    delays = []
    length = 0
    for word in segment.words:
        if not word.filler:
            length += len(word.text)
            stable_at = next((when for when, partial in partials if len(partial.stable) >= length), arrived)
            delays.append(stable_at - word.end)
            length += len(word.punctuation)
    return delays


def is_cut_in_a_sentence(reference: str, segments: list[Segment]) -> bool:
    """Tell whether some segment ends more than a character away from where the reference ends a sentence."""
    sentences = [JAPANESE.scoring_units(sentence) for sentence in re.split("[。？！?!]", reference)]
    heard = [JAPANESE.scoring_units(segment.text) for segment in segments]
    sentence_ends = [0, *accumulate(map(len, sentences))]
    opcodes = Levenshtein.opcodes([unit for part in heard for unit in part], [u for part in sentences for u in part])
    for cut in accumulate(map(len, heard[:-1])):
        block = next(block for block in opcodes if block.src_end >= cut)
        place = min(block.dest_start + cut - block.src_start, block.dest_end)
        if min(abs(place - end) for end in sentence_ends) > 1:
            return True
    return False


def measure(recognizer: hmnet.Recognizer, trial: Trial, **options: object) -> Turn:
    events = list(timed_events(recognizer, trial, **options))
    finals = [(when, event.segment) for when, event in events if isinstance(event, Final) and event.segment.text]
    segments = [segment for _, segment in finals]
    delays = []
    for arrived, segment in finals:
        partials = [(when, event) for when, event in events if isinstance(event, Partial) and event.id == segment.id]
        delays += stable_delays(segment, arrived, partials)
    reference = trial.utterance.text
    text = JAPANESE.join(segment.text for segment in segments)
    return Turn(
        final_delay=finals[-1][0] - segments[-1].end if finals else np.inf,
        stable_delays=delays,
        cut_in_a_sentence=is_cut_in_a_sentence(reference, segments),
        errors=count_errors(JAPANESE.scoring_units(reference), JAPANESE.scoring_units(text)),
    )


def report(name: str, turns: list[Turn]) -> None:
    row(
        name,
        float(np.median([turn.final_delay for turn in turns])),
        100 * float(np.mean([turn.cut_in_a_sentence for turn in turns])),
        float(np.median([delay for turn in turns for delay in turn.stable_delays])),
        total(turn.errors for turn in turns).edit_percent,
    )


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--model", default="ja-en-neural")
    arguments.add_argument("--part", choices=["dev", "test"], default="test")
    given = arguments.parse_args()
    recognizer = hmnet.load(given.model)
    speech = [trial for trial in trials(given.corpora / f"ja-real/{given.part}.tsv") if "daichi" in trial.utterance.id]

    columns = ["Final, median s", "Turns cut in a sentence, %", "Stable, median s", "Character error, %"]
    table(f"{len(speech)} turns", ["endpoint_silence", *columns])
    report("default", [measure(recognizer, trial) for trial in speech])
    report("0.9", [measure(recognizer, trial, endpoint_silence=0.9) for trial in speech])


if __name__ == "__main__":
    main()
