"""Time each feature through each interface, on one second and on a long recording.

The long one is the test sentences at other speeds and in other orders, at 22,050 Hz. Times are on the clock.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
import soxr

import hmnet
from common import RATE, parser, row, table, trials
from hmnet.formats import WRITERS, RecordingInfo
from hmnet_client import Client

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from serving import HMNET, Server

FILE_RATE = 22050
WORDS = "沼利部,ヌマリベ\n東京スカイツリー\n"


class Input(NamedTuple):
    path: Path
    text: str
    repeats: int  # the fastest run counts


def make_inputs(corpora: Path, folder: Path, seconds: float) -> list[Input]:
    speech, random, pieces, text = trials(corpora / "ja/test.tsv"), np.random.default_rng(0), [], ""
    while sum(map(len, pieces)) < seconds * FILE_RATE:
        trial = speech[random.integers(len(speech))]
        pieces.append(soxr.resample(trial.samples, RATE * random.choice([0.94, 0.97, 1.03, 1.06]), FILE_RATE))
        text += trial.utterance.text + "\n"
    soundfile.write(folder / "long.wav", np.concatenate(pieces).clip(-1, 1), FILE_RATE)
    soundfile.write(folder / "short.wav", pieces[0][FILE_RATE : 2 * FILE_RATE].clip(-1, 1), FILE_RATE)
    return [Input(folder / "short.wav", text[:4], 30), Input(folder / "long.wav", text, 1)]


def timed(run: Callable[[], object], repeats: int = 1) -> float:
    seconds = []
    for _ in range(repeats):
        started = time.perf_counter()
        run()
        seconds.append(time.perf_counter() - started)
    return min(seconds)


def stream(engine: hmnet.Recognizer | Client, path: Path, **options: object) -> None:
    live = engine.stream(FILE_RATE, **options)
    for block in soundfile.blocks(path, FILE_RATE, dtype="int16"):
        live.feed(block.tobytes())
    live.finish()


def command(*arguments: object) -> None:
    subprocess.run([*HMNET, *map(str, arguments)], check=True, capture_output=True)


def listening(model: str, given: Input, server: Server, features: dict[str, dict[str, object]]) -> None:
    recognizer, client, (path, text, repeats) = hmnet.load(model), Client(server.url, model=model), given
    recognizer.warm_up(everything=True)
    for name, options in features.items():
        flags = [part for key, value in options.items() for part in (f"--{key.replace('_', '-')}", value)]
        cells = [timed(partial(engine.recognize, path, **options), repeats) for engine in (recognizer, client)]
        cells.insert(1, timed(partial(command, "recognize", path, "--model", model, *flags), min(repeats, 2)))
        streamed = repeats > 1 or name == "words"
        cells += [
            timed(partial(stream, engine, path, **options), repeats) if streamed else ""
            for engine in (recognizer, client)
        ]
        row(name, *cells)
    cells = [timed(partial(engine.align, path, text), repeats) for engine in (recognizer, client)]
    path.with_suffix(".txt").write_text(text, "utf-8")
    cells.insert(1, timed(partial(command, "align", path, "--model", model, "--text-file", path.with_suffix(".txt"))))
    row("alignment", *cells, "", "")
    started = time.perf_counter()
    result = recognizer.recognize(path, jobs=1, lattice=True)
    row("words and lattices, one core", time.perf_counter() - started, "", "", "", "")
    for form, writer in WRITERS.items():
        if "speakers" not in writer.needs:
            write = partial(writer.write, result, RecordingInfo("a", recognizer.model.writing))
            row(f"writing {form}", timed(write, 2), "", "", "", "")


def making(model: str, given: Input, folder: Path) -> None:
    (manifest := folder / "one.tsv").write_text(
        f"audio\ttext\n{given.path.name}\t{''.join(given.text.split())}\n", "utf-8"
    )
    (bare := folder / "bare.tsv").write_text(f"audio\n{given.path.name}\n")
    replacing = ("--models", folder, "--force")
    jobs = {
        "adaptation": ("adapt", bare, "--model", model, "--output", folder / "other.profile", "--force"),
        "evaluation": ("evaluate", manifest, "--model", model, "--no-lattice"),
        "language model": ("lm", given.path.with_suffix(".txt"), "--base", model, "--name", "new", *replacing),
    }
    for name, arguments in jobs.items():
        row(name, "", timed(partial(command, *arguments)), "", "", "")


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--seconds", type=float, default=3600, help="of the long recording")
    arguments.add_argument("--model", default="ja-hmnet", help="the fastest shows the interfaces' costs most")
    arguments.add_argument("features", nargs="*", help="otherwise all")
    args = arguments.parse_args()
    with tempfile.TemporaryDirectory() as name, Server(folder := Path(name)) as server:
        inputs, recognizer = make_inputs(args.corpora, folder, args.seconds), hmnet.load(args.model)
        (folder / "words.txt").write_text(WORDS, "utf-8")
        (folder / "grammar.txt").write_text("\n".join(sorted(set(inputs[1].text.split()))), "utf-8")
        features = {"words": {}, "phones": {"unit": "phones"}, "5 best": {"n_best": 5}}
        features["speakers"] = {"speakers": "auto"}
        features |= {"added words": {"words": folder / "words.txt"}, "grammar": {"grammar": folder / "grammar.txt"}}
        if recognizer.model.card.scorer.kind != "network":
            (folder / "profile").write_bytes(recognizer.adapt([(inputs[0].path, None)]))
            features["profile"] = {"profile": folder / "profile"}
        for given in inputs:
            columns = ["Feature", "Python", "Command line", "REST", "Python stream", "WebSocket"]
            table(f"Seconds for {soundfile.info(given.path).duration:.0f} s of audio", columns)
            listening(args.model, given, server, {name: features[name] for name in args.features or features})
            if not args.features:
                making(args.model, given, folder)
        del recognizer
        row("loading the model", timed(lambda: hmnet.load(args.model).warm_up()), "", "", "", "")


if __name__ == "__main__":
    main()
