"""Carrying out a recipe, from recordings and text to a published model."""

import zlib
from collections.abc import Sequence
from pathlib import Path

from hmnet.acoustic.gaussian import GaussianScorer
from hmnet.acoustic.network_shape import LOG_MEL, STRIDE
from hmnet.arrays import Arrays
from hmnet.errors import InputError
from hmnet.language.language import Vocabulary
from hmnet.language.lexicon import parse_dictionary
from hmnet.model.card import Card, Decoding, Gaussians, Part
from hmnet.model.loading import acoustic_parts
from hmnet.model.model import Model
from hmnet.recognizer import Recognizer
from hmnet.search.settings import SearchSettings
from hmnet.textfile import read_text
from hmnet_training.corpus.manifest import Utterance
from hmnet_training.corpus.pronouncer import Pronouncer
from hmnet_training.corpus.shards import prepare_corpus
from hmnet_training.corpus.sources import read_source
from hmnet_training.evaluation.evaluate import evaluate, load_trial
from hmnet_training.evaluation.replay import replaying
from hmnet_training.evaluation.tuning import tune
from hmnet_training.gaussian.estimation import fit_durations
from hmnet_training.gaussian.pipeline import train_gaussians
from hmnet_training.jobs import Workspace, log, workers
from hmnet_training.lm.pipeline import build_vocabularies
from hmnet_training.neural.pipeline import require_torch, train_network
from hmnet_training.publishing import publish
from hmnet_training.recipe import Recipe

_LEAST_SECONDS = 30
_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.06, 150


def train(recipe: Recipe, corpora: Path, work_folder: Path, models: Path, jobs: int | None = None) -> Path:
    """Return the folder of the published model."""
    if recipe.network:
        require_torch()
    speech = [utterance for path in recipe.speech.train for utterance in read_source(corpora / path)]
    speech, dev = (speech, read_source(corpora / recipe.speech.dev)) if recipe.speech.dev else _hold_out(speech)
    test = read_source(corpora / recipe.speech.test) if recipe.speech.test else []
    lexicon = recipe.words.lexicon
    dictionary = parse_dictionary(read_text(corpora / lexicon), str(lexicon)) if lexicon else []
    pronouncer, work = Pronouncer(recipe.language, dictionary), Workspace(work_folder)

    with workers(jobs):
        stamps = [(stat.st_size, stat.st_mtime) for stat in (utterance.audio.stat() for utterance in speech)]
        corpus = work.step(prepare_corpus, speech, pronouncer, work.folder_for(speech, pronouncer, stamps))
        if (seconds := sum(corpus.speaker_seconds.values())) < _LEAST_SECONDS:
            raise InputError(
                f"{seconds:.0f} s of speech is too little: training needs {_LEAST_SECONDS} s, and an hour to do well"
            )
        vocabularies = build_vocabularies(work, recipe, corpora, dictionary, corpus.phones, speech, dev)
        trained = train_gaussians(work, corpus, recipe.gaussian)
    (work.folder / "dropped.txt").write_text("".join(f"{line}\n" for line in trained.dropped), "utf-8")
    log.info(
        "%d recordings or their copies could not be aligned: see %s", len(trained.dropped), work.folder / "dropped.txt"
    )

    card = Card(
        **recipe.model_dump(include={"name", "description", "language", "sources", "cpu_cost", "lateness"}),
        phones=corpus.phones,
        analysis=trained.front_end.analysis,
        mean=trained.front_end.mean,
        scorer=Gaussians(),
        voices=tuple(trained.voice_sets),
        units={unit: Decoding(search=recipe.search.get(unit, SearchSettings())) for unit in vocabularies},
    )
    if recipe.network:
        scorer, acoustic = train_network(work, corpus, trained, recipe.network, corpora)
        card = card.model_copy(update={"analysis": LOG_MEL, "mean": None, "scorer": scorer, "voices": ("pooled",)})
    else:
        gaussians = GaussianScorer(tuple(trained.voice_sets.values()))
        acoustic = trained.front_end.to_arrays() | trained.model.hmnet.to_arrays() | gaussians.to_arrays()
    frame_seconds = [analysis.shift / analysis.sample_rate for analysis in (trained.front_end.analysis, card.analysis)]
    ratio = frame_seconds[0] / frame_seconds[1] / (STRIDE if recipe.network else 1)
    parts: dict[Part, Arrays] = {
        "acoustic": acoustic | {"durations": fit_durations(trained.originals, len(card.phones), ratio)}
    }
    parts.update((unit, vocabulary.to_arrays()) for unit, vocabulary in vocabularies.items())
    with workers(jobs):
        card = work.step(tune_and_measure, card, parts, dev, test, pronouncer)
    return publish(card, parts, models, share_vocabulary=recipe.share_vocabulary)


def tune_and_measure(
    card: Card, parts: dict[Part, Arrays], dev: Sequence[Utterance], test: Sequence[Utterance], pronouncer: Pronouncer
) -> Card:
    """Work from the arrays as they will be stored, so that the figures are those of the published model."""
    vocabularies = {unit: Vocabulary.from_arrays(parts[unit], len(card.phones)) for unit in card.units}
    model = replaying(Model(card, *acoustic_parts(card, parts["acoustic"]), vocabularies))
    model, accuracy = tune(model, [load_trial(utterance) for utterance in dev], pronouncer), {}
    name, utterances = ("test", test) if test else ("dev", dev)
    for unit in card.units:
        if all(utterance.phones if unit == "phones" else utterance.text for utterance in utterances):
            percent = evaluate(Recognizer(model), utterances, unit).errors.percent
            accuracy[f"{name}_{unit}_error_percent"] = round(percent, 2)
            log.info("%s: %.1f%% error on %s", unit, percent, name)
    return model.card.model_copy(update={"accuracy": accuracy})


def _hold_out(speech: Sequence[Utterance]) -> tuple[list[Utterance], list[Utterance]]:
    """Set aside whole speakers if some are small enough, and otherwise single recordings."""
    wanted = min(_MOST_HELD_OUT, max(1, round(_HELD_OUT_SHARE * len(speech))))
    by_speaker: dict[str, list[Utterance]] = {}
    for utterance in speech:
        by_speaker.setdefault(utterance.speaker or utterance.origin, []).append(utterance)
    groups = [group for group in by_speaker.values() if len(group) <= 2 * wanted] or [
        [utterance] for utterance in speech
    ]
    held_out: list[Utterance] = []
    for group in sorted(groups, key=lambda group: zlib.crc32(group[0].id.encode())):
        held_out += group if len(held_out) < wanted else []
    excluded = set(held_out)
    return [utterance for utterance in speech if utterance not in excluded], held_out
