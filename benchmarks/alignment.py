"""Measure phone boundaries on synthesised speech, whose true ones are known. Needs HTS's `hts_engine` on the PATH."""

import re
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pyopenjtalk
import soxr
from rapidfuzz.distance import Levenshtein

import hmnet
from common import RATE, parser, row, table
from hmnet._util.textfile import read_text
from hmnet.audio.files import read_audio

VOICE = Path(pyopenjtalk.__file__).parent / "htsvoice" / "mei_normal.htsvoice"
OUR_NAMES = {"N": "ng", "cl": "q", "y": "j", "j": "zh", "f": "h"}
SENTENCES = 60


def synthesise(text: str, folder: Path) -> tuple[np.ndarray, list[tuple[str, float]]]:
    """Return the samples, and each phone with its start. A palatal consonant is named for its first part."""
    (folder / "in.lab").write_text("\n".join(pyopenjtalk.extract_fullcontext(text)))
    subprocess.run(["hts_engine", "-m", VOICE, "-ow", "out.wav", "-od", "out.lab", "in.lab"], cwd=folder, check=True)
    found = re.findall(r"^(\d+) \d+ .*?-(\w+)\+", (folder / "out.lab").read_text(), re.MULTILINE)
    samples, rate = read_audio(folder / "out.wav")
    names = [OUR_NAMES.get(name, name.lower().removesuffix("y")) for _, name in found]
    return soxr.resample(samples, rate, RATE), [
        (name, int(start) / 1e7) for name, (start, _) in zip(names, found, strict=True)
    ]


def boundary_errors(result: hmnet.Result, truth: list[tuple[str, float]]) -> list[float]:
    phones = [phone for word in result.words for phone in word.phones]
    blocks = Levenshtein.opcodes([phone.text for phone in phones], [name for name, _ in truth]).as_matching_blocks()
    return [1000 * (phones[block.a + n].start - truth[block.b + n][1]) for block in blocks for n in range(block.size)]


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("models", nargs="+")
    arguments.add_argument("--long", action="store_true", help="also time ten minutes and an hour with the first model")
    args = arguments.parse_args()
    lines = read_text(args.corpora / "ja-text/hotel.txt.xz").splitlines()
    texts = lines[250::500][:SENTENCES]  # the models' time offsets were set on lines[::500]
    with tempfile.TemporaryDirectory() as folder:
        speech = [synthesise(text, Path(folder)) for text in texts]
    table("Errors of phone starts, ms", ["Model", "Mean", "Median", "Bias", "Within 20 ms, %"])
    for recognizer in map(hmnet.load, args.models):
        results = (
            recognizer.align(samples, text, sample_rate=RATE) for (samples, _), text in zip(speech, texts, strict=True)
        )
        errors = np.concatenate(
            [boundary_errors(result, truth) for result, (_, truth) in zip(results, speech, strict=True)]
        )
        row(
            recognizer.name,
            np.abs(errors).mean(),
            np.median(np.abs(errors)),
            errors.mean(),
            100 * np.mean(np.abs(errors) <= 20.01),
        )
    if args.long:
        recognizer = hmnet.load(args.models[0])
        once = np.concatenate([samples for samples, _ in speech])
        table("One long recording", ["Minutes", "Mismatch", "CPU seconds"])
        for repeats in (round(seconds * RATE / len(once)) for seconds in (600, 3600)):
            samples = np.tile(once, repeats)
            started = time.process_time()
            result = recognizer.align(samples, "\n".join(texts * repeats), sample_rate=RATE)
            row(result.duration / 60, result.mismatch, time.process_time() - started)


if __name__ == "__main__":
    main()
