"""faster-whisper as a peer: int8, greedy, one thread. Its transcripts are kept, since a pass can take hours."""

import json
from pathlib import Path

import numpy as np
from faster_whisper import BatchedInferencePipeline, WhisperModel

SETTINGS = ("plain", "vad", "batched")


class Peer:
    """One converted model, and a file of JSON lines for each setting, which grows as it transcribes."""

    def __init__(self, model: Path, transcripts: Path) -> None:
        transcripts.mkdir(parents=True, exist_ok=True)
        self._name = model.name
        self._model = WhisperModel(str(model), "cpu", compute_type="int8", cpu_threads=1)
        self._transcripts = transcripts

    def transcribe(self, recording_id: str, samples: np.ndarray, language: str, setting: str) -> str:
        options = {"language": language, "beam_size": 1, "condition_on_previous_text": False}
        if setting == "batched":
            segments, _ = BatchedInferencePipeline(self._model).transcribe(samples, **options)
        else:
            segments, _ = self._model.transcribe(samples, vad_filter=setting == "vad", **options)
        text = "".join(segment.text for segment in segments)
        with self._path(setting).open("a", encoding="utf-8") as file:
            print(json.dumps({"id": recording_id, "text": text}, ensure_ascii=False), file=file)
        return text

    def kept(self, setting: str) -> dict[str, str]:
        """Return the latest text of each recording that it has transcribed."""
        path = self._path(setting)
        lines = path.read_text("utf-8").splitlines() if path.exists() else []
        return {record["id"]: record["text"] for record in map(json.loads, lines)}

    def _path(self, setting: str) -> Path:
        return self._transcripts / f"{self._name}-{setting}.jsonl"
