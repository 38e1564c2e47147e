"""The formats of NIST's Rich Transcription evaluations: CTM for words, and RTTM for speakers' turns."""

from hmnet.formats.info import RecordingInfo, as_field
from hmnet.results import Result

_CHANNEL = "1"
_NONE = "<NA>"


def write_ctm(result: Result, recording: RecordingInfo) -> str:
    """With speakers, each line ends with the optional fields for the token's type and its speaker."""
    words = [(word, word.speaker or segment.speaker) for segment in result.segments for word in segment.words]
    lines = []
    for word, speaker in sorted(words, key=lambda pair: pair[0].start):  # speakers may overlap
        if word.filler:
            continue
        times = f"{word.start:.2f} {word.end - word.start:.2f}"
        line = f"{as_field(recording.name)} {_CHANNEL} {times} {as_field(word.text)} {word.confidence:.2f}"
        lines.append(f"{line} lex {as_field(speaker)}\n" if speaker else f"{line}\n")
    return "".join(lines)


def write_rttm(result: Result, recording: RecordingInfo) -> str:
    """Each segment is a turn, so that long pauses are nobody's speech."""
    lines = []
    for segment in result.segments:
        times = f"{segment.start:.3f} {segment.end - segment.start:.3f}"
        speaker = as_field(segment.speaker or _NONE)
        lines.append(
            f"SPEAKER {as_field(recording.name)} {_CHANNEL} {times} {_NONE} {_NONE} {speaker} {_NONE} {_NONE}\n"
        )
    return "".join(lines)
