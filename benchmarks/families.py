"""Redraw ATREUS's figure 4 and ICSI's tables.

The phrases are cut from Japanese sentences and recognised under one grammar. The reference speaker is the one with
the most sentences. Speaker-dependent models hear the rest of his; the same models are adapted to each test speaker
from ten sentences; speaker-independent ones are trained on everyone.
"""

import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyopenjtalk

import hmnet
from common import RATE, parser, row, seconds, table
from hmnet.text.japanese import kana
from hmnet_training.corpus.sources import read_source
from hmnet_training.corpus.utterance import Utterance
from hmnet_training.evaluation.evaluate import Trial, load_trial
from hmnet_training.evaluation.tuning import with_search
from hmnet_training.experiment import train_variant
from hmnet_training.jobs import Workspace, workers
from hmnet_training.recipe import Recipe

RECIPES = Path(__file__).parents[1] / "recipes"
# Each system's recipe, and how it is adapted. Those without a way are measured speaker-dependent only.
SYSTEMS = {
    "fuzzy-vq": ("codebook-mapping", "map-vfs"),
    "continuous": ("map-vfs",),
    "hmnet": ("map-vfs",),
    "tdnn": ("segment-mapping",),
    "pairwise-tdnn": (),
    "fuzzy-tdnn": (),
    "neighbours-tdnn": (),
    "knit-tdnn": (),
    "fuzzy-partition": ("segment-mapping",),
    "hybrid-mlp": ("segment-mapping",),
}
GRAMMAR_SIZE, HELD_OUT, ADAPTATION, MOST_PHRASES = 1500, 60, 10, 300
DURATION_WEIGHT = 0.3


class Speaker(NamedTuple):
    enrolment: list[Trial]
    phrases: list[Trial]


def phrases_of(text: str) -> list[str]:
    """Return the accent phrases, which are nearly bunsetsu, as they sound."""
    phrases: list[str] = []
    for node in pyopenjtalk.run_frontend(text):
        if kana.is_katakana(sound := node["pron"].replace("’", "")):
            phrases += [phrases.pop() + sound if phrases and node["chain_flag"] == 1 else sound]
    return phrases


def cut_phrases(utterances: list[Utterance]) -> list[Trial]:
    aligner, found = hmnet.load("ja-hmnet"), []
    for trial in map(load_trial, utterances):
        phrases = phrases_of(trial.utterance.text)
        sounds = [kana.phones_of(phrase) for phrase in phrases]
        text = " ".join(phone for sound in sounds for phone in sound)
        aligned = aligner.align(trial.samples, text, text_type="phones", sample_rate=RATE)
        phones = iter(aligned.words)
        for phrase, sound in zip(phrases, sounds, strict=True) if not aligned.mismatch else ():
            own = [next(phones) for _ in sound]
            if len(own) >= 5:
                samples = trial.samples[round(max(own[0].start - 0.02, 0) * RATE) : round((own[-1].end + 0.02) * RATE)]
                found.append(Trial(replace(trial.utterance, text=phrase, phones=()), samples))
    return found


def grammar_for(speakers: list[Speaker], others: list[Utterance]) -> str:
    """The spoken phrases, and as many others as fill the grammar. No two sound alike."""
    spoken = [trial.utterance.text for speaker in speakers for trial in speaker.phrases]
    phrases: dict[tuple[str, ...], str] = {}
    for phrase in [*spoken, *(phrase for utterance in others for phrase in phrases_of(utterance.text))]:
        if len(phrases) < GRAMMAR_SIZE and len(sound := kana.phones_of(phrase)) >= 5:
            phrases.setdefault(sound, phrase)
    return "\n".join(phrases.values())


def accuracies(recognizer: hmnet.Recognizer, speakers: list[Speaker], grammar: str, method: str) -> Iterator[float]:
    """Yield the first and top-five accuracy without duration control, then with it, and last the real-time factor."""
    model = replace(
        recognizer.model, card=recognizer.model.card.model_copy(update={"rejection_threshold": 1e6, "noise_cost": 1e6})
    )
    enrolment = ([(trial.samples, trial.utterance.text) for trial in speaker.enrolment] for speaker in speakers)
    adapt = hmnet.Recognizer(model).adapt
    profiles = [adapt(own, sample_rate=RATE, method=method) if method else None for own in enrolment]
    words = "\n".join(f"{phrase},{phrase}" for phrase in grammar.splitlines())
    for weight in (0, DURATION_WEIGHT):
        search = model.card.units["words"].search.model_copy(
            update={"grammar_duration_weight": weight, "lattice_beam": 25}
        )
        own = hmnet.Recognizer(with_search(model, "words", search))
        ranks, started = [], time.process_time()
        for speaker, profile in zip(speakers, profiles, strict=True):
            # One stream for each speaker, because a phrase is too short to give the running mean.
            stream = own.stream(grammar=grammar, words=words, n_best=5, profile=profile)
            for trial in speaker.phrases:
                finals = [
                    event.segment for event in stream.feed(trial.samples) + stream.flush() if event.type == "final"
                ]
                sounds = [
                    kana.phones_of(each.text) for segment in finals[:1] for each in (segment, *segment.alternatives)
                ]
                right = kana.phones_of(trial.utterance.text)
                ranks.append(sounds.index(right) if right in sounds else 5)
        yield from (100 * float(np.mean(np.array(ranks) < most)) for most in (1, 5))
    yield (time.process_time() - started) / sum(seconds(speaker.phrases) for speaker in speakers)


def figure_4(corpora: Path, work: Workspace, only: list[str]) -> dict[str, list[float]]:
    everyone = read_source(corpora / "ja/train.tsv")
    [(reference, _)] = Counter(utterance.speaker for utterance in everyone if utterance.speaker).most_common(1)
    his = [utterance for utterance in everyone if utterance.speaker == reference]
    rows = ("\t".join([str(u.audio.absolute()), u.text, " ".join(u.phones)]) for u in his[HELD_OUT:])
    (manifest := work.folder / "reference.tsv").write_text("\n".join(["audio\ttext\tphones", *rows]), "utf-8")
    same = [Speaker([], cut_phrases(his[:HELD_OUT])[:MOST_PHRASES])]
    tested = sorted(read_source(corpora / "ja/test.tsv"), key=lambda utterance: utterance.speaker)
    groups = [
        own for own in (list(group) for _, group in groupby(tested, lambda u: u.speaker)) if len(own) > ADAPTATION
    ]
    others = [
        Speaker(list(map(load_trial, own[:ADAPTATION])), cut_phrases(own[ADAPTATION:])[: MOST_PHRASES // len(groups)])
        for own in groups
    ]
    grammar, results = grammar_for(same + others, everyone[::3]), {}
    counts = [sum(len(speaker.phrases) for speaker in speakers) for speakers in (same, others)]
    columns = [
        "System",
        "First, %",
        "Top five, %",
        "First, with durations",
        "Top five, with durations",
        "RTF",
        "Training, s",
    ]
    table(f"{counts[0]} phrases by the reference speaker, and {counts[1]} by {len(others)} others", columns)

    def measure(name: str, dependent: bool, runs: list[tuple[str, list[Speaker], str]]) -> None:
        changes = {"tuned": False} | ({"speech": {"train": [manifest]}} if dependent else {})
        recognizer, cost = train_variant(Recipe.read(RECIPES / f"atreus/{name}.toml", changes), corpora, work.folder)
        for mode, speakers, method in runs:
            label = f"{mode} {name}" + f", {method}" * bool(method)
            results[label] = list(accuracies(recognizer, speakers, grammar, method))
            row(label, *results[label], round(cost))

    for name, methods in SYSTEMS.items():
        if name in (only or SYSTEMS):
            measure(name, True, [("SD", same, ""), *(("SA", others, method) for method in methods)])
            if methods:
                measure(name, False, [("SI", others, "")])
    if not only or "speaker-mixture" in only:
        measure("speaker-mixture", False, [("SI", others, ""), ("SA", others, "speaker-mixture")])
    return results


def plot(results: dict[str, list[float]], path: Path) -> None:
    from matplotlib import pyplot

    names = sorted(results, key=lambda name: ["SD", "SA", "SI"].index(name[:2]))
    figure, panels = pyplot.subplots(1, 2, figsize=(9, 6), sharey=True, layout="constrained")
    for panel, column, title in zip(panels, (0, 2), ("Without duration control", "With it"), strict=True):
        panel.barh(names, [results[name][column + 1] for name in names], color="silver", label="Top five")
        panel.barh(names, [results[name][column] for name in names], color="black", label="First")
        panel.set(title=title, xlabel="Phrases right, %", xlim=(0, 100))
    panels[0].invert_yaxis()
    figure.legend(*panels[0].get_legend_handles_labels(), loc="lower left")
    figure.savefig(path, dpi=90)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("only", nargs="*", help="ATREUS systems, `atreus` or `icsi`; otherwise everything")
    arguments.add_argument("--work", type=Path, default=Path("work"))
    arguments.add_argument("--plot", type=Path, help="needs matplotlib")
    args = arguments.parse_args()
    if args.only != ["icsi"]:
        with workers(1):
            results = figure_4(args.corpora, Workspace(args.work), [name for name in args.only if name != "atreus"])
        if args.plot:
            plot(results, args.plot)
    for name in ("features", "context", "sizes", "utterance", "genders") if args.only in ([], ["icsi"]) else ():
        print(f"\nICSI: {name}\n", flush=True)
        options = ["--corpora", args.corpora, "--work", args.work, "--jobs", "1"]
        subprocess.run(
            [sys.executable, "-m", "hmnet_cli", "experiment", RECIPES / f"icsi/{name}.toml", *options], check=True
        )


if __name__ == "__main__":
    main()
