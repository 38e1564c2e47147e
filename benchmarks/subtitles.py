"""Count the cues of real recordings that break the rules of subtitling.

Breaks are judged by Open JTalk's parts of speech; the writer itself uses Sudachi's.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate

import pyopenjtalk

import hmnet
from common import JAPANESE, parser, row, table
from hmnet.formats import WRITERS, RecordingInfo
from hmnet_training.corpus.sources import read_source

LINE_LENGTH = 16
RULES = ("too wide", "under 1 s", "over 7 s", "overlap", "inside a word", "before a particle or mark")
CUE = re.compile(r"(?m)^\d+\n(\S+) --> (\S+)\n((?:.+\n)+)")
DEPENDENT = ("助詞", "助動詞", "記号")


def milliseconds(timestamp: str) -> int:
    hours, minutes, seconds, rest = map(int, re.split("[:,]", timestamp))
    return ((hours * 60 + minutes) * 60 + seconds) * 1000 + rest


def parts_of_speech(text: str) -> dict[int, str]:
    """Return each word's part of speech by its offset. Digits are masked, since Open JTalk would spell them out."""
    masked = re.sub(r"\d[\d.]*|[〇一二三四五六七八九十百千万]{2,}", lambda match: "ン".rjust(len(match[0]), "ア"), text)
    nodes = pyopenjtalk.run_frontend(masked, use_vanilla=True)
    offsets = accumulate((len(node["string"]) for node in nodes), initial=0)
    opening = "「『（"
    return {
        offset: "" if node["string"] in opening else node["pos"] for offset, node in zip(offsets, nodes, strict=False)
    }


def bad_starts(result: hmnet.Result) -> dict[int, str]:
    """Return the rule that a line would break by starting at an offset of the whole text, spaces left out."""
    rules = {}
    position = 0
    for segment in result.segments:
        text = "".join(segment.text.split())
        parts = parts_of_speech(text) if text else {}
        for offset in range(1, len(text)):
            if offset not in parts:
                rules[position + offset] = "inside a word"
            elif parts[offset] in DEPENDENT:
                rules[position + offset] = "before a particle or mark"
        position += len(text)
    return rules


def broken_rules(result: hmnet.Result, srt: str) -> Iterator[set[str]]:
    """Yield the rules that each cue breaks."""
    bad = bad_starts(result)
    position = 0
    previous_end = 0
    for start_text, end_text, text in CUE.findall(srt):
        start = milliseconds(start_text)
        end = milliseconds(end_text)
        lines = text.splitlines()
        checks = {
            "too wide": len(lines) > 2 or max(map(len, lines)) > LINE_LENGTH,
            "under 1 s": end - start < 1000,
            "over 7 s": end - start > 7000,
            "overlap": start < previous_end,
        }
        broken = {rule for rule, failed in checks.items() if failed}
        for line in lines:
            if position in bad:
                broken.add(bad[position])
            position += len("".join(line.split()))
        previous_end = end
        yield broken


def report(name: str, subtitled: list[tuple[hmnet.Result, str]]) -> None:
    cues = [broken for result, srt in subtitled for broken in broken_rules(result, srt)]
    counts = Counter(rule for broken in cues for rule in broken)
    row(name, len(cues), sum(map(bool, cues)), *(counts[rule] for rule in RULES))


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--split", default="test")
    arguments.add_argument("--every", type=int, default=1, help="take one recording in so many")
    options = arguments.parse_args()
    utterances = read_source(options.corpora / "ja-real" / f"{options.split}.tsv")[:: options.every]
    recognizer = hmnet.load()
    aligner = hmnet.load("ja-hmnet")
    results = {
        "Recognised": [recognizer.recognize(utterance.audio, jobs=1) for utterance in utterances],
        "Aligned": [aligner.align(utterance.audio, utterance.text) for utterance in utterances],
    }
    table("Cues that break a rule", ["Text", "Cues", "Any rule", *RULES])
    for name, found in results.items():
        report(name, [(result, WRITERS["srt"].write(result, RecordingInfo("", JAPANESE))) for result in found])


if __name__ == "__main__":
    main()
