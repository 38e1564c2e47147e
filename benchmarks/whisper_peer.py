"""faster-whisper as a peer: int8, greedy, one thread. Its transcripts are kept, since a pass can take hours."""

import json
from pathlib import Path

import numpy as np
from faster_whisper import BatchedInferencePipeline, WhisperModel

SETTINGS = ("plain", "vad", "batched")


class Peer:
    """One converted model."""

    def __init__(self, folder: Path) -> None:
        self.name = folder.name
        self._model = WhisperModel(str(folder), "cpu", compute_type="int8", cpu_threads=1)

    def transcribe(self, samples: np.ndarray, setting: str) -> str:
        options = {"language": "ja", "beam_size": 1, "condition_on_previous_text": False}
        if setting == "batched":
            segments, _ = BatchedInferencePipeline(self._model).transcribe(samples, **options)
        else:
            segments, _ = self._model.transcribe(samples, vad_filter=setting == "vad", **options)
        return "".join(segment.text for segment in segments)


class Transcripts:
    """A peer's texts, in a file of JSON lines for each setting, which grows as they are made."""

    def __init__(self, peer: Peer, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._peer = peer
        self._folder = folder

    def text(self, recording_id: str, samples: np.ndarray, setting: str) -> str:
        path = self._folder / f"{self._peer.name}-{setting}.jsonl"
        with path.open("a+", encoding="utf-8") as file:
            file.seek(0)
            for record in map(json.loads, file):
                if record["id"] == recording_id:
                    return str(record["text"])
            text = self._peer.transcribe(samples, setting)
            print(json.dumps({"id": recording_id, "text": text}, ensure_ascii=False), file=file)
        return text
