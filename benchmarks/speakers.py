"""Words with the wrong speaker, the CPU time that speakers add, and the race against other diarisers.

Each recording is recognised once. Every system then labels the same words.
"""

import json
import random
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

import hmnet
from common import parser, row, table
from conversations import RATE, Conversation, dialogues, joined, meetings, utterances_by_speaker
from hmnet.results import Result, Word
from hmnet.speakers.diarization import SpeakerTracker, label_recording
from hmnet.speakers.embeddings import SegmentEmbeddings, embed_segment
from hmnet_training.evaluation.speakers import ReferenceTurn, turn_of, wrong_speakers
from hmnet_training.speakers.projection import HELD_OUT


class Recognised(NamedTuple):
    """A conversation's words, as yet without speakers."""

    conversation: Conversation
    result: Result
    cpu: float


def recognise(model: str, conversations: Sequence[Conversation]) -> list[Recognised]:
    recognizer = hmnet.load(model)
    for conversation in (conversations[0], conversations[-1]):  # a warm-up in each language
        recognizer.recognize(conversation.samples[: 5 * RATE], sample_rate=RATE, speakers="auto")
    recognised = []
    for conversation in conversations:
        started = time.process_time()
        result = recognizer.recognize(conversation.samples, sample_rate=RATE, jobs=1)
        recognised.append(Recognised(conversation, result, time.process_time() - started))
    return recognised


def measure_hmnet(recordings: Sequence[Recognised]) -> float:
    """Return the CPU seconds of labelling them as files."""
    started = time.process_time()
    embedded = [embeddings_of(recording) for recording in recordings]
    as_files = [label_recording(segments, None) for segments in embedded]
    cpu = time.process_time() - started
    counts = [count_of(recording.conversation.turns) for recording in recordings]
    with_counts = list(map(label_recording, embedded, counts))
    as_streams = [list(map(SpeakerTracker(None).label, segments)) for segments in embedded]
    for system, labels in (("file", as_files), ("file, number stated", with_counts), ("stream", as_streams)):
        report(system, recordings, map(chain.from_iterable, labels))
    return cpu


def embeddings_of(recording: Recognised) -> list[SegmentEmbeddings]:
    times = [[(word.start, word.end) for word in segment.words] for segment in recording.result.segments]
    return [embed_segment(recording.conversation.samples, 0, np.array(own)) for own in times if own]


def measure_peer(python: str, setting: str, recordings: Sequence[Recognised]) -> float:
    """Give each word the speaker of the peer's turn, and return the peer's CPU seconds."""
    with tempfile.TemporaryDirectory() as folder:
        for conversation, *_ in recordings:
            soundfile.write(Path(folder, f"{conversation.name}.wav"), conversation.samples.clip(-1, 1), RATE)
        command = [python, str(Path(__file__).with_name("speakers_peer.py")), setting, folder]
        reply = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    labels = []
    for conversation, result, _ in recordings:
        turns = [ReferenceTurn(*turn) for turn in reply["turns"][conversation.name]]
        labels.append([turn_of(word, turns).speaker for word in result.words])
    report(setting, recordings, labels)
    return float(reply["cpu"])


def report(system: str, recordings: Sequence[Recognised], labels: Iterable[Iterable[str]]) -> None:
    counts = defaultdict(list)
    for (conversation, result, _), own in zip(recordings, labels, strict=True):
        words = [replace(word, speaker=label) for word, label in zip(result.words, own, strict=True)]
        turns = conversation.turns
        for group in conversation.groups:
            counts[group].append((len(words), wrong_speakers(words, turns), count_of(words) == count_of(turns)))
    for group, rows in counts.items():
        word_count, wrong, counted_right = np.sum(rows, axis=0)
        row(system, group, word_count, 100 * wrong / word_count, f"{counted_right} of {len(rows)}")


def count_of(spoken: Sequence[Word] | Sequence[ReferenceTurn]) -> int:
    return len({part.speaker for part in spoken})


def conversations_of(corpora: Path, split: str) -> list[Conversation]:
    if split != "long":
        return [*dialogues(corpora, split), *meetings(corpora, split)]
    [alone] = [own for own in utterances_by_speaker(corpora / "ja/train.tsv") if own[0].speaker == HELD_OUT]
    return [joined("long", ("one speaker",), alone, random.Random(0))]


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--model", default="ja-en-neural")
    arguments.add_argument("--split", default="test", choices=["dev", "test", "long"])
    arguments.add_argument("--peer", nargs=2, action="append", default=[], metavar=("PYTHON", "SETTING"))
    given = arguments.parse_args()
    recordings = recognise(given.model, conversations_of(given.corpora, given.split))

    table(given.model, ["System", "Recordings", "Words", "Wrong speaker, %", "Right number of speakers"])
    cpu = {"recognition": sum(recording.cpu for recording in recordings), "speakers": measure_hmnet(recordings)}
    for python, setting in given.peer:
        cpu[setting] = measure_peer(python, setting, recordings)

    seconds = sum(recording.result.duration for recording in recordings)
    table(f"CPU, in {seconds / 60:.0f} minutes of audio", ["Work", "RTF"])
    for name, cpu_seconds in cpu.items():
        row(name, cpu_seconds / seconds)


if __name__ == "__main__":
    main()
