"""Lattices in HTK's Standard Lattice Format, one for each segment."""

from hmnet.formats.info import RecordingInfo, as_field
from hmnet.results import Result


def write_slf(result: Result, recording: RecordingInfo) -> str:
    named = f"UTTERANCE={as_field(recording.name)}-"
    lattices = (segment.lattice or "" for segment in result.segments)
    return "\n".join(lattice.replace("UTTERANCE=", named, 1) for lattice in lattices)
