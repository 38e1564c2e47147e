"""Cutting long recordings that have one transcript into pieces of a sentence or so."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from hmnet.acoustic.gmm.gaussian import GaussianScorer
from hmnet.lm.transcript import Transcript
from hmnet.model.card import Card, Decoding, Gaussians
from hmnet.model.model import Model
from hmnet.pipeline.first_pass import search_transcript
from hmnet.search.lattice import NO_WORD
from hmnet.search.settings import SearchSettings
from hmnet.text.terms import Entry
from hmnet_training.corpus.pieces import piece_of, split_at_gaps
from hmnet_training.corpus.pronouncer import Pronouncer, Words, phones_of
from hmnet_training.corpus.shards import SAMPLE_RATE, prepare_corpus, read_samples
from hmnet_training.corpus.utterance import Utterance
from hmnet_training.gaussian.bootstrap import Pause, find_pauses, opening_of
from hmnet_training.gaussian.pipeline import train_gaussians
from hmnet_training.gaussian.settings import GaussianSettings, Topology
from hmnet_training.jobs import Workspace, each, thinned
from hmnet_training.publishing import Published

_LONGEST = 500  # phones, or letters: about 40 s
_LETTERS_PER_UNSPACED_CHARACTER = 2
_ENOUGH_SHORT = 100  # recordings from which to train a model that can align the others
_MOST_SHORT = 600
_MOST_OPENINGS = 8
_ALIGNER = GaussianSettings(
    deltas=2,
    topology=Topology(method="phones", pause_states=3),
    mixtures=4,
    baum_welch_passes=2,
    embedded_passes=2,
    voice_prior=None,
)


class LongRecording(NamedTuple):
    """An utterance that has to be cut, with its words' pronunciations."""

    utterance: Utterance
    words: Words


def is_long(utterance: Utterance, pronouncer: Pronouncer) -> bool:
    letters = len(utterance.text)
    if not pronouncer.writing.separator:
        letters *= _LETTERS_PER_UNSPACED_CHARACTER
    return max(len(utterance.phones), letters) > _LONGEST


def cut_long(
    work: Workspace, speech: Sequence[Utterance], pronouncer: Pronouncer, known: Published | None
) -> tuple[list[Utterance], list[str]]:
    """Return the speech in short pieces, and a line for each recording that would not align.

    A `known` model aligns them if it has their phones. Otherwise one is trained on the short recordings; if those are
    few, also on the long ones' openings, and then again on all that it could cut.
    """
    short = [utterance for utterance in speech if not is_long(utterance, pronouncer)]
    long = [_preferring_text(utterance) for utterance in speech if is_long(utterance, pronouncer)]
    if not long:
        return short, []
    recordings = work.step(pronounce, long, pronouncer)
    phones = set[str]().union(*(phones_of(recording.words) for recording in recordings))
    separator = pronouncer.writing.separator
    if known and phones <= set(known.load().card.phones):
        pieces, dropped = work.step(cut_recordings, recordings, known, separator)
        return short + pieces, dropped

    if len(short) >= _ENOUGH_SHORT:
        pieces = []
        rounds = 1
    else:
        pieces = work.step(cut_openings, recordings[:_MOST_OPENINGS], sorted(phones), separator)
        rounds = 2
    dropped = [f"{utterance.description}: too long to align without more speech" for utterance in long]
    for _ in range(rounds):
        if short or pieces:
            aligner = _train_aligner(work, thinned(short + pieces, _MOST_SHORT), pronouncer, phones)
            pieces, dropped = work.step(cut_recordings, recordings, aligner, separator)
    return short + pieces, dropped


def _preferring_text(utterance: Utterance) -> Utterance:
    return replace(utterance, phones=(), times=()) if utterance.text else utterance


def pronounce(utterances: Sequence[Utterance], pronouncer: Pronouncer) -> list[LongRecording]:
    return list(map(LongRecording, utterances, each(pronouncer.words, utterances)))


def cut_openings(recordings: Sequence[LongRecording], phones: list[str], separator: str) -> list[Utterance]:
    """Cut the first minutes of each recording at its pauses, with no model."""
    numbers = {phone: number for number, phone in enumerate(phones)}

    def numbered(entry: Entry) -> list[int]:
        return [numbers[phone] for phone in entry.phones]

    openings = [
        opening_of(read_samples(utterance), [numbered(variants[0]) for variants in words])
        for utterance, words in recordings
    ]
    pieces = []
    for (utterance, words), pauses in zip(recordings, find_pauses(openings, len(phones)), strict=True):
        for before, after in pairwise([Pause(0, 0.0), *pauses]):
            if entries := [variants[0] for variants in words[before.next_word : after.next_word]]:
                pieces.append(_piece(utterance, before.seconds, after.seconds, entries, separator))
    return pieces


def cut_recordings(
    recordings: Sequence[LongRecording], aligner: Model | Published, separator: str
) -> tuple[list[Utterance], list[str]]:
    all_pieces = []
    dropped = []
    for recording, pieces in zip(recordings, each(_cut, recordings, aligner, separator), strict=True):
        all_pieces += pieces
        if not pieces:
            dropped.append(f"{recording.utterance.description}: no path through the transcript fits the audio")
    return all_pieces, dropped


def _cut(recording: LongRecording, aligner: Model | Published, separator: str) -> list[Utterance]:
    model = aligner.load() if isinstance(aligner, Published) else aligner
    samples = read_samples(recording.utterance)
    transcript = Transcript(recording.words, model.card.phones)
    lattice = search_transcript(model, transcript, samples, SAMPLE_RATE)
    if not lattice.complete:
        return []
    words = [step for step in lattice.best_path() if step.label != NO_WORD]
    entries = [transcript.entry(word.label) for word in words]
    spans = [(word.frames[0] / model.frame_rate, word.frames[-1] / model.frame_rate) for word in words]
    return [
        _piece(recording.utterance, start, end, entries[items], separator)
        for items, start, end in split_at_gaps(spans, len(samples) / SAMPLE_RATE)
    ]


def _piece(whole: Utterance, start: float, end: float, entries: Sequence[Entry], separator: str) -> Utterance:
    piece = piece_of(whole, start, end)
    if whole.text:
        piece = replace(piece, text=separator.join(entry.term.text for entry in entries))
    if piece.text and separator:
        return piece
    # Unspaced text keeps its phones too, since a piece may be read otherwise than it was in its sentence.
    return replace(piece, phones=tuple(phone for entry in entries for phone in entry.phones))


def _train_aligner(work: Workspace, speech: Sequence[Utterance], pronouncer: Pronouncer, phones: set[str]) -> Model:
    corpus = prepare_corpus(work, speech, pronouncer).with_phones(phones)
    trained = train_gaussians(work, corpus, _ALIGNER)
    card = Card(
        name="aligner",
        language=pronouncer.language,
        phones=corpus.phones,
        analysis=_ALIGNER.analysis,
        mean=_ALIGNER.mean,
        scorer=Gaussians(),
        units={"phones": Decoding(search=SearchSettings(lm_weight=20))},
    )
    return Model(card, trained.front_end, trained.model.hmnet, GaussianScorer((trained.model.mixtures,)), {})
