"""Results as text, JSON, subtitles, CTM, RTTM, TextGrids and lattices."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from hmnet.formats.info import RecordingInfo
from hmnet.formats.json_lines import to_json, write_json
from hmnet.formats.nist import write_ctm, write_rttm
from hmnet.formats.plain import write_text
from hmnet.formats.slf import write_slf
from hmnet.formats.subtitles import write_srt, write_vtt
from hmnet.formats.textgrid import write_textgrid
from hmnet.results import Result

__all__ = ["WRITERS", "AlignmentFormat", "Format", "RecordingInfo", "Writer", "to_json"]

AlignmentFormat = Literal["text", "json", "ctm", "srt", "vtt", "textgrid"]
Format = Literal[AlignmentFormat, "slf", "rttm"]


@dataclass(frozen=True)
class Writer:
    """One output format."""

    write: Callable[[Result, RecordingInfo], str]
    suffix: str
    media_type: str = "text/plain; charset=utf-8"
    needs: Mapping[str, Any] = field(default_factory=dict)  # settings without which there is nothing to write
    carries_mismatch: bool = False  # it has a field for an alignment that does not fit
    joinable: bool = True  # several recordings may follow one another in one file


WRITERS: dict[Format, Writer] = {
    "text": Writer(write_text, ".txt"),
    "json": Writer(write_json, ".json", "application/json", carries_mismatch=True),
    "ctm": Writer(write_ctm, ".ctm"),
    "srt": Writer(write_srt, ".srt", joinable=False),
    "vtt": Writer(write_vtt, ".vtt", "text/vtt; charset=utf-8", joinable=False),
    "textgrid": Writer(write_textgrid, ".TextGrid", joinable=False),
    "slf": Writer(write_slf, ".slf", needs={"lattice": True}),
    "rttm": Writer(write_rttm, ".rttm", needs={"speakers": "auto"}),
}
