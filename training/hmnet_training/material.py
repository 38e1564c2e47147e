"""What a recipe learns from: its speech, checked and divided, and how its words are said."""

import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from hmnet._util.textfile import read_text
from hmnet.errors import InputError
from hmnet.text.letter_to_sound import Rules
from hmnet.text.terms import Entry, Term
from hmnet_training.corpus.labels import in_own_phones
from hmnet_training.corpus.lexicon import read_cmudict, read_lexicon
from hmnet_training.corpus.markers import unusable, without_markers
from hmnet_training.corpus.pronouncer import Pronouncer
from hmnet_training.corpus.shards import check
from hmnet_training.corpus.sources import scan_source
from hmnet_training.corpus.utterance import Utterance, report
from hmnet_training.cutting import cut_long, is_long
from hmnet_training.jobs import Workspace
from hmnet_training.publishing import Published
from hmnet_training.recipe import Recipe, Selection

_HELD_OUT_SHARE = 0.06
_MOST_HELD_OUT = 150
_CMUDICT = Path("cmudict")


class Material(NamedTuple):
    """A recipe's utterances, ready to decode."""

    train: list[Utterance]
    dev: list[Utterance]
    test: list[Utterance]
    pronouncer: Pronouncer
    speech_pronouncer: Pronouncer  # it also has the words of `speech.lexicon`
    dropped: list[str]  # a line for each utterance that was left out


class _Reader:
    """Reads corpora, and collects their problems and what has to be left out."""

    def __init__(self, corpora: Path, language: str) -> None:
        self._corpora = corpora
        self._language = language
        self.problems: list[str] = []
        self.dropped: list[str] = []

    def read(self, *paths: Path | None, training: bool = False) -> list[Utterance]:
        usable = []
        for path in filter(None, paths):
            utterances, problems = scan_source(self._corpora / path)
            self.problems += problems
            for utterance in utterances:
                clean = without_markers(utterance)
                if reason := unusable(utterance, training=training):
                    self.drop(utterance, f"it has {reason}")
                elif training and not clean.text and not clean.phones:
                    self.drop(utterance, "it has no transcript")
                else:
                    usable.append(in_own_phones(clean, self._language).stamped())
        return usable

    def in_cmudict(self, utterances: Sequence[Utterance], pronouncer: Pronouncer) -> list[Utterance]:
        """Users cannot mend that lexicon, so its gaps are no fault of theirs."""
        kept = []
        for utterance in utterances:
            if all(pronouncer.variants(entry) for entry in pronouncer.writing.read(utterance.text)):
                kept.append(utterance)
            else:
                self.drop(utterance, "a word is not in cmudict")
        return kept

    def drop(self, utterance: Utterance, reason: str) -> None:
        self.dropped.append(f"{utterance.description}: {reason}")


def gather_material(work: Workspace, recipe: Recipe, corpora: Path, aligner: Published | None) -> Material:
    """Raise one error that lists every problem, if there are any. The `aligner` cuts long recordings, if it can."""
    reader = _Reader(corpora, recipe.language)
    speech = reader.read(*recipe.speech.train, training=True)
    dev = reader.read(recipe.speech.dev)
    test = reader.read(recipe.speech.test)
    for_vocabulary = _pronouncer(recipe, corpora, speech)
    pronouncer = for_vocabulary
    if recipe.speech.lexicon:
        pronouncer = _pronouncer(recipe, corpora, speech, read_lexicon(corpora / recipe.speech.lexicon))
    speech = select(speech, recipe.speech.only)
    if recipe.words.lexicon == _CMUDICT:
        speech = reader.in_cmudict(speech, pronouncer)

    # Most of the speech is checked as it is decoded. What is used before or after that is checked now.
    checked_now = [utterance for utterance in speech if is_long(utterance, pronouncer)]
    if not dev:
        checked_now += _held_out(speech)
    problems = reader.problems + work.step(check, dev + test, None)
    if problems or work.step(check, checked_now, pronouncer):
        report(problems + check(speech, pronouncer))

    speech, uncut = cut_long(work, speech, pronouncer, aligner)
    dropped = reader.dropped + uncut
    if len(speech) < 2:
        raise InputError("\n".join(["there is too little usable speech to train on", *dropped]))
    if not dev:
        dev = _held_out(speech)
        excluded = set(dev)
        speech = [utterance for utterance in speech if utterance not in excluded]
    return Material(speech, dev, test, for_vocabulary, pronouncer, dropped)


def select(utterances: Sequence[Utterance], selection: Selection) -> list[Utterance]:
    chosen = [utterance for utterance in utterances if selection.gender in (None, utterance.gender)]
    if selection.speakers:
        shuffled = sorted({utterance.speaker for utterance in chosen}, key=_repeatable_hash)
        speakers = set(shuffled[: selection.speakers])
        chosen = [utterance for utterance in chosen if utterance.speaker in speakers]
    return [replace(utterance, telephone=selection.telephone) for utterance in chosen[:: selection.every]]


def _pronouncer(recipe: Recipe, corpora: Path, speech: Sequence[Utterance], more: Sequence[Entry] = ()) -> Pronouncer:
    words = recipe.words
    rules = Rules(read_text(corpora / words.rules), str(words.rules)) if words.rules else None
    if rules and not rules.text.strip():
        raise InputError(f"{words.rules} has no rules")
    if words.lexicon == _CMUDICT:
        dictionary = read_cmudict()
    elif words.lexicon:
        dictionary = read_lexicon(corpora / words.lexicon)
    else:
        labelled = Counter(pair for utterance in speech for pair in utterance.pronunciations)
        dictionary = [Entry(Term(word), phones) for (word, phones), _ in labelled.most_common()]
    return Pronouncer(recipe.writing_code, [*dictionary, *more], rules, linear=words.linear)


def _held_out(speech: Sequence[Utterance]) -> list[Utterance]:
    """Choose whole speakers if some are small enough, and otherwise single recordings."""
    wanted = min(_MOST_HELD_OUT, max(1, round(_HELD_OUT_SHARE * len(speech))))
    by_speaker: dict[str, list[Utterance]] = {}
    for utterance in speech:
        by_speaker.setdefault(utterance.speaker or utterance.id, []).append(utterance)
    groups = [group for group in by_speaker.values() if len(group) <= 2 * wanted]
    if not groups:
        groups = [[utterance] for utterance in speech]
    held_out: list[Utterance] = []
    for group in sorted(groups, key=lambda group: _repeatable_hash(group[0].id)):
        if len(held_out) >= wanted:
            break
        held_out += group
    return held_out


def _repeatable_hash(name: str) -> int:
    return zlib.crc32(name.encode())
