"""Cutting long recordings that have one transcript into pieces of a sentence or so."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from hmnet.acoustic.gmm.gaussian import GaussianScorer
from hmnet.lm.transcript import Transcript
from hmnet.model.card import Card, Decoding, Gaussians
from hmnet.model.model import Model
from hmnet.pipeline.first_pass import search_transcript
from hmnet.search.lattice import NO_WORD
from hmnet.search.settings import SearchSettings
from hmnet.text.terms import Entry
from hmnet_training.corpus.labels import cuts, piece_of
from hmnet_training.corpus.pronouncer import Pronouncer, Words
from hmnet_training.corpus.shards import SAMPLE_RATE, prepare_corpus, read_samples
from hmnet_training.corpus.utterance import Utterance
from hmnet_training.gaussian.bootstrap import find_pauses, opening_of
from hmnet_training.gaussian.pipeline import train_gaussians
from hmnet_training.gaussian.settings import GaussianSettings, Topology
from hmnet_training.jobs import Workspace, each
from hmnet_training.publishing import Published

_LONGEST = 500  # phones, or letters: about 40 s
_ENOUGH_SHORT, _MOST_SHORT = 100, 600  # recordings from which to train a model that can cut the others
_MOST_OPENINGS = 8
_CUTTER = GaussianSettings(
    deltas=2,
    topology=Topology(method="phones", pause_states=3),
    mixtures=4,
    baum_welch_passes=2,
    embedded_passes=2,
    voice_prior=None,
)


def is_long(utterance: Utterance, pronouncer: Pronouncer) -> bool:
    return max(len(utterance.phones), len(utterance.text) * (1 if pronouncer.writing.separator else 2)) > _LONGEST


def cut_long(
    work: Workspace, speech: Sequence[Utterance], pronouncer: Pronouncer, known: Published | None
) -> tuple[list[Utterance], list[str]]:
    """Return the speech in short pieces, and a line for each recording that would not align.

    A `known` model cuts them if it has their phones. Otherwise one is trained on the short recordings; if those are
    few, also on the long ones' openings, and then again on all that it could cut.
    """
    short = [utterance for utterance in speech if not is_long(utterance, pronouncer)]
    long = [replace(u, phones=(), times=()) if u.text else u for u in speech if is_long(u, pronouncer)]
    if not long:
        return short, []
    words = work.step(pronounce, long, pronouncer)
    phones = {phone for text in words for variants in text for entry in variants for phone in entry.phones}
    recordings, separator = list(zip(long, words, strict=True)), pronouncer.writing.separator
    if known and phones <= set(known.load().card.phones):
        pieces, dropped = work.step(cut_recordings, recordings, known, separator)
        return short + pieces, dropped

    few = len(short) < _ENOUGH_SHORT
    pieces = work.step(cut_openings, recordings[:_MOST_OPENINGS], sorted(phones), separator) if few else []
    dropped = [f"{u.id} ({u.origin}): too long to align without more speech" for u in long]
    for _ in range(1 + few):
        if lessons := short + pieces:
            cutter = _train_cutter(work, lessons[:: len(lessons) // _MOST_SHORT + 1], pronouncer, phones)
            pieces, dropped = work.step(cut_recordings, recordings, cutter, separator)
    return short + pieces, dropped


def pronounce(utterances: Sequence[Utterance], pronouncer: Pronouncer) -> list[Words]:
    return list(each(pronouncer.words, utterances))


def cut_openings(recordings: Sequence[tuple[Utterance, Words]], phones: list[str], separator: str) -> list[Utterance]:
    numbers = {phone: number for number, phone in enumerate(phones)}
    openings = [
        opening_of(read_samples(utterance), [[numbers[phone] for phone in word[0].phones] for word in words])
        for utterance, words in recordings
    ]
    return [
        _transcribed(piece_of(utterance, start, end), [word[0] for word in words[first:stop]], utterance, separator)
        for (utterance, words), pauses in zip(recordings, find_pauses(openings, len(phones)), strict=True)
        for (first, start), (stop, end) in pairwise([(0, 0.0), *pauses])
        if stop > first
    ]


def cut_recordings(
    recordings: Sequence[tuple[Utterance, Words]], cutter: Model | Published, separator: str
) -> tuple[list[Utterance], list[str]]:
    results = list(each(_cut, recordings, cutter, separator))
    failed = (utterance for (utterance, _), pieces in zip(recordings, results, strict=True) if not pieces)
    dropped = [
        f"{utterance.id} ({utterance.origin}): no path through the transcript fits the audio" for utterance in failed
    ]
    return [piece for pieces in results for piece in pieces], dropped


def _cut(recording: tuple[Utterance, Words], cutter: Model | Published, separator: str) -> list[Utterance]:
    (utterance, words), model = recording, cutter.load() if isinstance(cutter, Published) else cutter
    samples, transcript = read_samples(utterance), Transcript(words, model.card.phones)
    lattice = search_transcript(model, transcript, samples, SAMPLE_RATE)
    steps = [step for step in lattice.best_path() if step.label != NO_WORD] if lattice.complete else []
    spans = [(step.frames[0] / model.frame_rate, step.frames[-1] / model.frame_rate) for step in steps]
    return [
        _transcribed(
            piece_of(utterance, start, end),
            [transcript.entry(step.label) for step in steps[part]],
            utterance,
            separator,
        )
        for part, start, end in cuts(spans, len(samples) / SAMPLE_RATE)
    ]


def _transcribed(piece: Utterance, entries: Sequence[Entry], whole: Utterance, separator: str) -> Utterance:
    """Unspaced text keeps its phones too, since a piece may be read otherwise than it was in its sentence."""
    text = separator.join(entry.term.text for entry in entries) if whole.text else ""
    phones = () if text and separator else tuple(phone for entry in entries for phone in entry.phones)
    return replace(piece, text=text, phones=phones)


def _train_cutter(work: Workspace, speech: list[Utterance], pronouncer: Pronouncer, phones: set[str]) -> Model:
    corpus = prepare_corpus(work, speech, pronouncer).with_phones(phones)
    trained = train_gaussians(work, corpus, _CUTTER)
    card = Card(
        name="cutter",
        language=pronouncer.language,
        phones=corpus.phones,
        analysis=_CUTTER.analysis,
        mean=_CUTTER.mean,
        scorer=Gaussians(),
        units={"phones": Decoding(search=SearchSettings(lm_weight=20))},
    )
    return Model(card, trained.front_end, trained.model.hmnet, GaussianScorer((trained.model.mixtures,)), {})
