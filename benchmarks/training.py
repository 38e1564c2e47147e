"""Measure what training costs: to Kaldi's accuracy, on one worker and on two, and as the speech grows tenfold."""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from common import parser, row, table

HMNET = [sys.executable, "-m", "hmnet_cli"]
ROOT = Path(__file__).parents[1]
FIXED_SIZE = f"""
base = "{ROOT}/training/hmnet_training/recipes/gaussian.toml"
name = "scaling"
language = "en"
tuned = false
speech = {{ train = ["libri/train.tsv"], only.every = EVERY, dev = "an4/test.tsv" }}
[changes.gaussian]
copies = []
mixtures = 5
topology = {{ states = 400, states_per_root_hour = 10_000 }}
"""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_megabytes: int  # of the largest process


def train(folder: Path, *arguments: object) -> Cost:
    """Run `hmnet train` from nothing, and publish into the folder."""
    started, used, peak = time.monotonic(), {}, 0
    with tempfile.TemporaryDirectory() as work:
        job = psutil.Popen(
            [*HMNET, "train", *map(str, arguments), "--work", work, "--models", folder, "--force"],
            stdout=subprocess.DEVNULL,
        )
        while job.poll() is None:
            with suppress(psutil.NoSuchProcess):
                for process in [job, *job.children(recursive=True)]:
                    used[process.pid], peak = sum(process.cpu_times()[:2]), max(peak, process.memory_info().rss)
            time.sleep(0.25)
    if job.returncode:
        sys.exit(job.returncode)
    return Cost(round(time.monotonic() - started, 1), round(sum(used.values()), 1), peak >> 20)


def error(model: Path, manifest: Path, *options: str) -> float:
    command = [*HMNET, "evaluate", manifest, "--model", model, "--json", "--no-lattice", *options]
    return json.loads(subprocess.check_output(command))["error_percent"]


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("runs", nargs="+", choices=["kaldi", "an4", "libri", "scaling"])
    arguments.add_argument("--models", type=Path, default=Path("models"), help="where the models are published")
    args = arguments.parse_args()
    corpora, models = args.corpora, args.models
    table("Training", ["Run", "Seconds", "CPU seconds", "Peak MB", "Test error, %"])
    if "kaldi" in args.runs:
        cost = train(models, ROOT / "recipes/ja-quick.toml", "--corpora", corpora, "--jobs", 1)
        errors = [error(models / "ja-quick", corpora / "ja/test.tsv", "--unit", unit) for unit in ("words", "phones")]
        row("`ja-quick`, one worker", *map(str, cost), "{} characters, {} phones".format(*errors))
    for jobs in (1, 2) if "an4" in args.runs else ():
        files = ["--lexicon", corpora / "an4/an4.dic", "--lm", corpora / "an4/an4.lm"]
        cost = train(models, corpora / "an4/train.tsv", "--name", "an4", *files, "--jobs", jobs)
        row(f"AN4, --jobs {jobs}", *map(str, cost), error(models / "an4", corpora / "an4/test.tsv"))
    if "libri" in args.runs:
        cost = train(models, corpora / "libri/train.tsv", "--name", "libri")
        row("LibriSpeech, from its letters", *map(str, cost), error(models / "libri", corpora / "libri/test.tsv"))
    for every, jobs in ((10, 2), (1, 2), (1, 1)) if "scaling" in args.runs else ():
        with tempfile.TemporaryDirectory() as folder:
            (recipe := Path(folder, "scaling.toml")).write_text(FIXED_SIZE.replace("EVERY", str(every)))
            cost = train(Path(folder), recipe, "--corpora", corpora, "--jobs", jobs)
        row(f"400 states, 1/{every} of LibriSpeech, --jobs {jobs}", *map(str, cost), "")


if __name__ == "__main__":
    main()
