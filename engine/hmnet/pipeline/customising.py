"""A request's own words, grammar and voice, applied to a model that stays as it is."""

from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from hmnet.acoustic.gmm.gaussian import GaussianScorer
from hmnet.acoustic.scorer import Scorer
from hmnet.errors import InputError
from hmnet.frontend.features import FrontEnd
from hmnet.lm.added_words import read_added_words
from hmnet.lm.language_model import LanguageModel
from hmnet.lm.reader import Reader
from hmnet.model.model import Model
from hmnet.options import Options
from hmnet.search.effort import TRADES
from hmnet.text.letter_to_sound import Rules
from hmnet.text.terms import Entry

if TYPE_CHECKING:
    from hmnet.grammar.language_model import Grammar


class Acoustics(NamedTuple):
    """How one request's audio is scored."""

    front_end: FrontEnd
    scorer: Scorer
    voices: list[int]  # the voice sets to search


def language_model_for(model: Model, options: Options) -> LanguageModel:
    if options.unit == "phones" and (options.words or options.grammar is not None):
        raise InputError("added words and grammars need unit=words")
    if options.grammar is not None:
        grammar = model.remembered(_grammar, options.grammar, options.words)
        return grammar.language_model(model.card.phones)
    network = model.decoding_networks[options.unit]
    return network.language_model(model.card.phones, added_words_for(model, options.words))


def acoustics_for(model: Model, options: Options) -> Acoustics:
    acoustics = Acoustics(model.front_end, model.scorer, model.voice_sets(options.voice))
    if options.profile is not None:
        from hmnet.adaptation.fitting import adapt  # its kernels would slow every start

        if options.voice != "auto":
            raise InputError("a profile takes the place of the voice sets, so voice must be auto")
        acoustics = Acoustics(*model.remembered(adapt, options.profile), voices=[0])
    return _skipping_frames(acoustics, TRADES[options.effort].frames_per_score)


def added_words_for(model: Model, words: str | None) -> list[tuple[Entry, float]]:
    """Return each pronunciation of the added words, with its cost."""
    return model.remembered(_added_words, words) if words else []


def reader_for(model: Model, words: str | None = None) -> Reader:
    """Return a reader that knows the model's lexicon, and the readings of any added words."""
    readings: dict[str, list[Entry]] = {}
    for entry, _ in added_words_for(model, words):
        readings.setdefault(entry.term.text, []).append(entry)
    network = model.decoding_networks.get("words")
    lexicon = network.lexicon if network else None
    return Reader(model.writing, lexicon, model.card.phones, readings, model.remembered(_letter_to_sound))


def _skipping_frames(acoustics: Acoustics, frames_per_score: int) -> Acoustics:
    """Gaussians can save time by scoring only some frames, with only the first of the voice sets."""
    front_end, scorer, voices = acoustics
    if frames_per_score == 1 or not isinstance(scorer, GaussianScorer):
        return acoustics
    voice = voices[0]
    scorer = replace(scorer, voice_sets=scorer.voice_sets[: voice + 1], frames_per_score=frames_per_score)
    return Acoustics(front_end, scorer, [voice])


def _letter_to_sound(model: Model) -> Rules | None:
    """A model without a rule file has empty rules if its phones are plainly letters."""
    card = model.card
    if card.rules is not None:
        return Rules(card.rules, f"the rules of {card.name}")
    if "words" not in model.decoding_networks:
        return None
    first = model.decoding_networks["words"].lexicon.entry(0, card.phones)
    rules = Rules()
    return rules if rules.pronounce(first.term.text) == [first.phones] else None


def _added_words(model: Model, words: str) -> list[tuple[Entry, float]]:
    return read_added_words(words, reader_for(model), model.writing)


def _grammar(model: Model, text: str, words: str | None) -> "Grammar":
    from hmnet.grammar.language_model import Grammar  # its parser would slow every start

    return Grammar.compile(text, reader_for(model, words), model.writing.separator, model.card.phones)
