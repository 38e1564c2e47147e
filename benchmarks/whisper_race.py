"""Race a model against faster-whisper, on conversation and on read sentences.

Errors are counted on every recording chosen. CPU time comes from the timed ones, on which the two sides take turns.
"""

import json
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

import hmnet
from common import RATE, parser, row, table
from hmnet.text import writing_for
from hmnet_training.evaluation.evaluate import load_trial
from hmnet_training.evaluation.scoring import count_errors
from whisper_peer import SETTINGS, Peer
from whisper_sets import KINDS, chosen

_RESAMPLINGS = 2000
_FEWEST_RESAMPLED = 10  # recordings; fewer give an interval that is far too narrow


class Outcome(NamedTuple):
    """What both sides made of one recording, the peer first."""

    language: str
    seconds: float
    reference: str
    texts: tuple[str, str]
    cpu_seconds: tuple[float, float] | None


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--model", required=True)
    arguments.add_argument("--whisper", type=Path, required=True, help="a folder from ct2-transformers-converter")
    arguments.add_argument("--transcripts", type=Path, required=True, help="a folder that keeps the peer's texts")
    arguments.add_argument("--split", default="test")
    arguments.add_argument("--file-setting", choices=SETTINGS, default="batched", help="the peer's, for dialogues")
    arguments.add_argument("--short-setting", choices=SETTINGS, default="plain", help="for turns and sentences")
    kinds_help = f"of {', '.join(KINDS)}; turn/3 is every third turn"
    arguments.add_argument("--kinds", nargs="+", default=["lesson", "dialect", "turn", "sentence"], help=kinds_help)
    arguments.add_argument("--timed", nargs="*", help="some of --kinds; by default all")
    args = arguments.parse_args()

    recognizer = hmnet.load(args.model)
    recognizer.warm_up()
    peer = Peer(args.whisper, args.transcripts)
    timed = chosen(args.corpora, args.split, args.kinds if args.timed is None else args.timed)
    outcomes: dict[str, list[Outcome]] = {}
    for kind, utterances in chosen(args.corpora, args.split, args.kinds).items():
        language = KINDS[kind].language
        setting = args.file_setting if KINDS[kind].whole_dialogues else args.short_setting
        kept = peer.kept(setting)
        for utterance in utterances:
            samples = load_trial(utterance).samples
            is_timed = utterance in timed.get(kind, [])
            started = time.process_time()
            if is_timed or utterance.id not in kept:
                kept[utterance.id] = peer.transcribe(utterance.id, samples, language, setting)
            between = time.process_time()
            texts = kept[utterance.id], recognizer.recognize(samples, sample_rate=RATE, jobs=1).text
            cpu_seconds = (between - started, time.process_time() - between) if is_timed else None
            outcome = Outcome(language, len(samples) / RATE, utterance.text, texts, cpu_seconds)
            outcomes.setdefault(kind, []).append(outcome)
            print(json.dumps([kind, utterance.id, *outcome], ensure_ascii=False), file=sys.stderr)
    print_tables(outcomes, args.model)


def print_tables(outcomes: Mapping[str, Sequence[Outcome]], model: str) -> None:
    table("Error, %", ["Kind", "Recordings", "Characters or words", "faster-whisper", model, "Difference, 90%"])
    for kind, own in outcomes.items():
        error_row(kind, own)
    error_row("all Japanese", [outcome for own in outcomes.values() for outcome in own if outcome.language == "ja"])
    table("CPU seconds per second", ["Kind", "Recordings", "Seconds", "faster-whisper", model, "Ratio"])
    for kind, own in outcomes.items():
        cpu_row(kind, [outcome for outcome in own if outcome.cpu_seconds])


def error_row(name: str, outcomes: Sequence[Outcome]) -> None:
    if not outcomes:
        return
    units_of = writing_for(outcomes[0].language).scoring_units
    references = [units_of(outcome.reference) for outcome in outcomes]
    sides = zip(*(outcome.texts for outcome in outcomes), strict=True)
    counts = [map(count_errors, references, map(units_of, texts)) for texts in sides]
    peers, ours = np.array([[count.edits for count in side] for side in counts])
    lengths = np.array([len(reference) for reference in references])
    percentages = [f"{100 * edits.sum() / lengths.sum():.1f}" for edits in (peers, ours)]
    row(name, len(outcomes), lengths.sum(), *percentages, interval(ours - peers, lengths))


def interval(differences: np.ndarray, lengths: np.ndarray) -> str:
    """Return a 90% bootstrap interval, over recordings, of the difference in points of error."""
    if len(lengths) < _FEWEST_RESAMPLED:
        return ""
    drawn = np.random.default_rng(0).integers(len(lengths), size=(_RESAMPLINGS, len(lengths)))
    low, high = np.percentile(100 * differences[drawn].sum(axis=1) / lengths[drawn].sum(axis=1), [5, 95])
    return f"{low:+.1f} to {high:+.1f}"


def cpu_row(name: str, outcomes: Sequence[Outcome]) -> None:
    if not outcomes:
        return
    seconds = sum(outcome.seconds for outcome in outcomes)
    peers, ours = np.array([outcome.cpu_seconds for outcome in outcomes]).sum(axis=0) / seconds
    row(name, len(outcomes), round(seconds), peers, ours, peers / ours)


if __name__ == "__main__":
    main()
