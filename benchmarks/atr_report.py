"""The ATR report's corpus counts (tables 1 to 3), and its recommended models' word and network accuracy (8 and 11)."""

from pathlib import Path

import numpy as np

from common import parser, row, table
from hmnet_training.corpus.shards import prepare_corpus
from hmnet_training.corpus.sources import read_source
from hmnet_training.evaluation.evaluate import evaluate
from hmnet_training.experiment import train_variant
from hmnet_training.gaussian.features import VOICES
from hmnet_training.gaussian.pipeline import train_gaussians
from hmnet_training.jobs import Workspace, workers
from hmnet_training.material import gather_material
from hmnet_training.recipe import Recipe

RECOMMENDED = {"male": ("cd800-A-M", "cd800-A-A"), "female": ("cd800-A-F", "cd800-A-A")}


def counts(recipe: Recipe, corpora: Path, work: Workspace) -> None:
    """Count the labels of the aligner, whose frames are half as long as the models'."""
    material = gather_material(work, recipe, corpora, None)
    corpus = prepare_corpus(work, material.train, material.pronouncer)
    labels = np.concatenate(
        [shard.labels for shard in train_gaussians(work, corpus, recipe.gaussian.aligner).originals]
    )
    labels = labels[labels["centre"] != 0]
    sets = {voice: labels[(labels["voice"] == number) | (number == 0)] for number, voice in enumerate(VOICES)}
    table(
        "In brackets, phones of 40 ms or more",
        ["Set", "Named speakers", "Pause units", "Phones", "Frames", "Pairs met"],
    )
    for voice, own in sets.items():
        speakers = {u.speaker for u in material.train if u.speaker and voice in ("pooled", u.gender)}
        frames = (own["stop"] - own["start"]) / 2
        phones, kept = f"{len(own)} ({(frames >= 4).sum()})", f"{frames.sum():.0f} ({frames[frames >= 4].sum():.0f})"
        pairs = len(np.unique(own[["centre", "right"]][own["right"] != 0]))
        row(voice, len(speakers), int((own["left"] == 0).sum()), phones, kept, pairs)
    for voice in VOICES[1:]:
        pairs = np.zeros((len(corpus.phones),) * 2, int)
        np.add.at(pairs, (sets[voice]["centre"], sets[voice]["right"]), 1)
        table(f"Phone pairs, {voice}", ["", *corpus.phones[1:]])
        for phone, following in zip(corpus.phones[1:], pairs[1:, 1:].tolist(), strict=True):
            row(phone, *(count or "" for count in following))


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("recipe", type=Path)
    arguments.add_argument("--work", type=Path, default=Path("work"))
    args = arguments.parse_args()
    recipe = Recipe.read(args.recipe)
    test = read_source(args.corpora / recipe.measures["Men, phones"].speech)
    with workers(1):
        counts(recipe, args.corpora, Workspace(args.work))
        table("First best / network accuracy, %", ["Speakers", "Model", "Phones", "Words"])
        for gender, names in RECOMMENDED.items():
            for name in names:
                recognizer, _ = train_variant(
                    Recipe.read(args.recipe, recipe.variants[name], name=name), args.corpora, args.work
                )
                own = [utterance for utterance in test if utterance.gender == gender]
                figures = (evaluate(recognizer, own, unit, lattices=True).summary() for unit in ("phones", "words"))
                row(
                    gender,
                    name,
                    *("{accuracy_percent:.1f} / {lattice_accuracy_percent:.1f}".format(**f) for f in figures),
                )


if __name__ == "__main__":
    main()
