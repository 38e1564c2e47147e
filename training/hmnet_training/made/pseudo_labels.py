"""A manifest for recordings that have no transcripts, labelled by a model."""

import os
from pathlib import Path

import hmnet
from hmnet._util.files import write_whole

_MARGIN = 0.15  # seconds around a segment; two of them fit in the pause that ends it
_PAUSE = 0.4
_LONGEST = 15


def write_pseudo_labels(folder: Path, manifest: Path, teacher: str = "turbo") -> None:
    recognizer = hmnet.load(teacher)
    lines = ["id\taudio\tspeaker\tstart\tend\ttext\n"]
    for path in sorted(folder.glob("*.opus")):
        result = recognizer.recognize(path, endpoint_silence=_PAUSE, max_segment=_LONGEST)
        audio = os.path.relpath(path, manifest.parent)
        for segment in result.segments:
            start = max(segment.start - _MARGIN, 0)
            end = min(segment.end + _MARGIN, result.duration)
            spoken = "".join(word.text for word in segment.words)  # the fillers too
            if spoken and all(entry.phones for entry in recognizer.model.writing.read(spoken)):
                lines.append(f"{path.stem}-{segment.id}\t{audio}\t{path.stem}\t{start:.2f}\t{end:.2f}\t{spoken}\n")
    write_whole(manifest, "".join(lines))
