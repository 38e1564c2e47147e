"""Race ja-hmnet against Kaldi's speaker-independent LDA+MLLT system, both with ja-hmnet's lexicon and n-grams.

Kaldi's programs must be on the PATH. Its first run compiles a large graph, which is not timed.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import hmnet
from common import as_wavs, parser, race, row, table, trials
from hmnet_training.evaluation.evaluate import evaluate
from hmnet_training.lm.arpa import export

KALDI = {
    "words": [
        "--beam 13",
        "--beam 11 --max-active 3000",
        "--beam 11 --max-active 3000 --one-best",
        "--beam 9 --max-active 1000",
        "--beam 9 --max-active 1000 --one-best",
    ],
    "phones": ["--beam 10", "--beam 10 --one-best", "--beam 7 --one-best"],
}
WEIGHTS = {"words": (12, 15, 18), "phones": (9, 12, 15)}
EFFORTS = ("careful", "normal", "fast", "fastest")


def kaldi(script: Path, manifest: Path, folder: Path, unit: str, options: str) -> tuple[float, float]:
    files = ["--lexicon", folder / f"{unit}.dic", "--lm", folder / f"{unit}.arpa"]
    command = [
        sys.executable,
        script,
        "ja",
        manifest,
        *files,
        "--unit",
        "char" if unit == "words" else "phone",
        *options.split(),
    ]
    figures = json.loads(subprocess.check_output(command))
    return figures["error_percent"], figures["rtf"]


def plot(curves: dict[str, dict[str, list[tuple[float, float]]]], path: Path) -> None:
    from matplotlib import pyplot, ticker

    figure, panels = pyplot.subplots(1, 2, figsize=(9, 3.4), layout="constrained")
    for panel, (unit, systems) in zip(panels, curves.items(), strict=True):
        for name, points in systems.items():
            panel.semilogx(*zip(*sorted((cost, error) for error, cost in points), strict=True), "o-", label=name)
        panel.set(
            xlabel="CPU seconds per second of audio", ylabel=f"{'character' if unit == 'words' else 'phone'} error, %"
        )
        panel.xaxis.set(
            major_locator=ticker.LogLocator(subs=(1, 2, 5)),
            major_formatter="{x:g}",
            minor_formatter=ticker.NullFormatter(),
        )
        panel.legend()
    figure.savefig(path, dpi=100)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--kaldi", type=Path, required=True, help="kaldi.py, with the trained system beside it")
    arguments.add_argument(
        "--weights", type=float, nargs=2, help="Kaldi's for words and phones; otherwise tuned on dev"
    )
    arguments.add_argument("--plot", type=Path, help="needs matplotlib")
    args = arguments.parse_args()
    recognizer, test, curves = hmnet.load("ja-hmnet"), args.corpora / "ja/test.tsv", {}
    speech = trials(test)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        wavs = as_wavs(speech, folder)
        for number, (unit, settings) in enumerate(KALDI.items()):
            texts = export(recognizer.model.decoding_networks[unit], recognizer.model.card.phones)
            for suffix, text in zip(("dic", "arpa"), texts, strict=True):
                (folder / f"{unit}.{suffix}").write_text(text, "utf-8")
            tried = [args.weights[number]] if args.weights else WEIGHTS[unit]
            dev = (args.kaldi, args.corpora / "ja/dev.tsv", folder, unit)
            errors = {weight: kaldi(*dev, f"{settings[-2]} --lm-weight {weight}")[0] for weight in tried}
            weight = min(errors, key=errors.get)

            table(f"{unit}; Kaldi's dev errors by weight: {errors}", ["System", "Error, %", "Lattice error, %", "RTF"])
            curves[unit] = {"Kaldi": [], "hmnet": []}
            for options in settings:
                error, cost = kaldi(args.kaldi, test, folder, unit, f"{options} --lm-weight {weight}")
                curves[unit]["Kaldi"].append((error, cost))
                row(f"Kaldi `{options}`", error, "", cost)
            for effort in EFFORTS:
                options = {"unit": unit, "effort": effort}
                error, cost = race(
                    lambda path, options=options: recognizer.recognize(path, **options).text, speech, wavs, unit
                )
                curves[unit]["hmnet"].append((error, cost))
                least = evaluate(recognizer, speech, lattices=True, jobs=1, **options).summary()[
                    "lattice_error_percent"
                ]
                row(f"hmnet `--effort {effort}`", error, least, cost)
    if args.plot:
        plot(curves, args.plot)


if __name__ == "__main__":
    main()
