"""Race a neural model against faster-whisper (int8, greedy, one thread), on sentences and on one long file."""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from faster_whisper import WhisperModel

import hmnet
from common import RATE, as_wavs, parser, race, row, table, trials
from hmnet_training.evaluation.evaluate import Trial

LONG_SECONDS = 600


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--model", required=True)
    arguments.add_argument(
        "--whisper", required=True, help="a size such as base, or a folder from ct2-transformers-converter"
    )
    arguments.add_argument("--long", action="store_true", help="also join the sentences into a ten-minute file")
    args = arguments.parse_args()
    recognizer, whisper = hmnet.load(args.model), WhisperModel(args.whisper, "cpu", compute_type="int8", cpu_threads=1)

    def whisper_text(path: Path) -> str:
        segments, _ = whisper.transcribe(
            str(path), language="ja", beam_size=1, temperature=0, condition_on_previous_text=False
        )
        return "".join(segment.text for segment in segments)

    sets = {"sentences": trials(args.corpora / "ja/test.tsv")}
    if args.long:
        lengths = np.cumsum([len(trial.samples) for trial in sets["sentences"]])
        joined = sets["sentences"][: np.searchsorted(lengths, LONG_SECONDS * RATE)]
        utterance = replace(joined[0].utterance, text="".join(trial.utterance.text for trial in joined))
        sets["ten minutes"] = [Trial(utterance, np.concatenate([trial.samples for trial in joined]))]
    table(args.model, ["Input", "System", "Character error, %", "RTF"])
    for name, speech in sets.items():
        with tempfile.TemporaryDirectory() as folder:
            wavs = as_wavs(speech, Path(folder))
            row(name, "faster-whisper", *race(whisper_text, speech, wavs))
            row(name, args.model, *race(lambda path: recognizer.recognize(path, jobs=1).text, speech, wavs))


if __name__ == "__main__":
    main()
