"""A request's own words, grammar and voice, applied to a model that stays as it is."""

from dataclasses import replace
from typing import TYPE_CHECKING

from hmnet.acoustic.gaussian import GaussianScorer
from hmnet.acoustic.scorer import Scorer
from hmnet.effort import TRADES
from hmnet.errors import InputError
from hmnet.frontend.pipeline import FrontEnd
from hmnet.language.added_words import read_added_words
from hmnet.language.language import Language
from hmnet.language.lexicon import Entry
from hmnet.language.reader import Reader
from hmnet.language.rules import Rules
from hmnet.model.model import Model
from hmnet.options import Options

if TYPE_CHECKING:
    from hmnet.grammar.language import Grammar


def language_for(model: Model, options: Options) -> Language:
    if options.unit == "phones" and (options.words or options.grammar is not None):
        raise InputError("added words and grammars need unit=words")
    if options.grammar is not None:
        return model.remembered(_grammar, options.grammar, options.words).language(model.card.phones)
    added = model.remembered(_added_words, options.words) if options.words else ()
    return model.vocabularies[options.unit].language(model.card.phones, added)


def acoustics_for(model: Model, options: Options) -> tuple[FrontEnd, Scorer, list[int]]:
    """Return the front-end, the scorer, and the voice sets to search."""
    front_end, scorer, voices = model.front_end, model.scorer, model.voice_sets(options.voice)
    if options.profile is not None:
        from hmnet.adaptation.fitting import adapt

        if options.voice != "auto":
            raise InputError("a profile takes the place of the voice sets, so voice must be auto")
        (front_end, scorer), voices = model.remembered(adapt, options.profile), [0]
    if isinstance(scorer, GaussianScorer) and (frames := TRADES[options.effort].frames_per_score) > 1:
        scorer = replace(scorer, voice_sets=scorer.voice_sets[: voices[0] + 1], frames_per_score=frames)
        voices = voices[:1]
    return front_end, scorer, voices


def reader_for(model: Model, words: str | None = None) -> Reader:
    """Return a reader that knows the model's lexicon, and the readings of any added words."""
    readings: dict[str, list[Entry]] = {}
    for entry, _ in model.remembered(_added_words, words) if words else ():
        readings.setdefault(entry.term.text, []).append(entry)
    vocabulary = model.vocabularies.get("words")
    lexicon = vocabulary.lexicon if vocabulary else None
    return Reader(model.writing, lexicon, model.card.phones, readings, model.remembered(_rules))


def _rules(model: Model) -> Rules | None:
    """A model without a rule file has empty rules if its phones are plainly letters."""
    if model.card.rules is not None:
        return Rules(model.card.rules, f"the rules of {model.card.name}")
    first = model.vocabularies["words"].lexicon.entry(0, model.card.phones) if "words" in model.vocabularies else None
    return Rules() if first and Rules().pronounce(first.term.text) == [first.phones] else None


def _added_words(model: Model, words: str) -> list[tuple[Entry, float]]:
    return read_added_words(words, reader_for(model), model.writing)


def _grammar(model: Model, text: str, words: str | None) -> "Grammar":
    from hmnet.grammar.language import Grammar

    return Grammar.compile(text, reader_for(model, words), model.writing.separator, model.card.phones)
