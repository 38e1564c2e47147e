"""Words with the wrong speaker, the CPU time that speakers add, and the race against other diarisers."""

import json
import random
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import soundfile

import hmnet
from common import parser, row, table
from conversations import RATE, Conversation, dialogues, joined, meetings, utterances_by_speaker
from hmnet.results import Word
from hmnet_training.evaluation.speakers import ReferenceTurn, turn_of, wrong_speakers
from hmnet_training.speakers.projection import HELD_OUT

_TIMED_SHARE = 3  # every third recording is also recognised without speakers


class Outcome(NamedTuple):
    """One recording's words, with speakers."""

    conversation: Conversation
    words: list[Word]
    cpu: float = 0


def recognised(recognizer: hmnet.Recognizer, conversation: Conversation, **options: Any) -> Outcome:
    started = time.process_time()
    result = recognizer.recognize(conversation.samples, sample_rate=RATE, jobs=1, **options)
    return Outcome(conversation, result.words, time.process_time() - started)


def streamed(recognizer: hmnet.Recognizer, conversation: Conversation) -> Outcome:
    stream = recognizer.stream(sample_rate=RATE, speakers="auto")
    events = stream.feed(conversation.samples) + stream.finish()
    finals = [event.segment for event in events if isinstance(event, hmnet.Final)]
    return Outcome(conversation, [word for final in finals for word in final.words])


def report(system: str, outcomes: Sequence[Outcome]) -> None:
    groups = defaultdict(list)
    for outcome in outcomes:
        for group in outcome.conversation.groups:
            groups[group].append(outcome)
    for group, own in groups.items():
        words = sum(len(outcome.words) for outcome in own)
        wrong = sum(wrong_speakers(outcome.words, outcome.conversation.turns) for outcome in own)
        counted = sum(count_of(outcome.words) == count_of(outcome.conversation.turns) for outcome in own)
        row(system, group, words, 100 * wrong / words, f"{counted} of {len(own)}")


def count_of(spoken: Sequence[Word] | Sequence[ReferenceTurn]) -> int:
    return len({part.speaker for part in spoken})


def seconds_of(outcomes: Sequence[Outcome]) -> float:
    return sum(len(outcome.conversation.samples) for outcome in outcomes) / RATE


def race(python: str, setting: str, outcomes: Sequence[Outcome]) -> float:
    """Give hmnet's words the speakers of the peer's turns, and return the peer's real-time factor."""
    with tempfile.TemporaryDirectory() as folder:
        for conversation, *_ in outcomes:
            soundfile.write(Path(folder, f"{conversation.name}.wav"), conversation.samples.clip(-1, 1), RATE)
        command = [python, str(Path(__file__).with_name("speakers_peer.py")), setting, folder]
        reply = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    relabelled = []
    for conversation, words, _ in outcomes:
        turns = [ReferenceTurn(*turn) for turn in reply["turns"][conversation.name]]
        relabelled.append(
            Outcome(conversation, [replace(word, speaker=turn_of(word, turns).speaker) for word in words])
        )
    report(setting, relabelled)
    return float(reply["cpu"]) / seconds_of(outcomes)


def long_recordings(corpora: Path) -> list[Conversation]:
    """All that the one prolific Japanese speaker said, and all of LibriSpeech's test set as one meeting."""
    [alone] = [own for own in utterances_by_speaker(corpora / "ja/train.tsv") if own[0].speaker == HELD_OUT]
    together = [utterance for own in utterances_by_speaker(corpora / "libri/test.tsv") for utterance in own]
    rng = random.Random(0)
    rng.shuffle(together)
    return [joined(name, (name,), own, rng) for name, own in (("one speaker", alone), ("ten speakers", together))]


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--model", default="ja-en-neural")
    arguments.add_argument("--split", default="test", choices=["dev", "test", "long"])
    arguments.add_argument("--stream", action="store_true", help="measure streams too")
    arguments.add_argument("--peer", nargs=2, action="append", default=[], metavar=("PYTHON", "SETTING"))
    given = arguments.parse_args()
    if given.split == "long":
        conversations = long_recordings(given.corpora)
    else:
        conversations = [*dialogues(given.corpora, given.split), *meetings(given.corpora, given.split)]

    recognizer = hmnet.load(given.model)
    for conversation in (conversations[0], conversations[-1]):  # a warm-up in each language
        recognizer.recognize(conversation.samples[: 10 * RATE], sample_rate=RATE, speakers="auto")
    table(given.model, ["System", "Recordings", "Words", "Wrong speaker, %", "Right number of speakers"])
    outcomes = []
    timed = []
    for number, conversation in enumerate(conversations):
        outcomes.append(recognised(recognizer, conversation, speakers="auto"))
        if given.split != "long" and number % _TIMED_SHARE == 0:
            timed.append((outcomes[-1], recognised(recognizer, conversation)))
    report("file", outcomes)
    factors = {}
    if timed:
        for name, own in zip(("with speakers", "without"), zip(*timed, strict=True), strict=True):
            factors[name] = sum(outcome.cpu for outcome in own) / seconds_of(own)
    for python, setting in given.peer:
        factors[setting] = race(python, setting, outcomes)
    if given.stream:
        report("stream", [streamed(recognizer, conversation) for conversation in conversations])

    table(f"CPU, in {seconds_of(outcomes) / 60:.0f} minutes of audio", ["System", "RTF"])
    for name, factor in factors.items():
        row(name, factor)


if __name__ == "__main__":
    main()
