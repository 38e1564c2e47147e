"""Which of a model's languages a request uses, and what each of them gets of its options."""

from typing import NamedTuple

from hmnet.errors import InputError
from hmnet.lm.added_words import unreadable_lines
from hmnet.model.model import Model
from hmnet.options import Options
from hmnet.pipeline.customising import reader_for
from hmnet.text.choosing import choose_language


class Request(NamedTuple):
    """A model, in all its languages, and options as they were given."""

    model: Model
    options: Options

    @property
    def languages_compete(self) -> bool:
        options = self.options
        open_vocabulary = options.unit == "words" and options.grammar is None
        return options.language == "auto" and open_vocabulary and self.model.card.shared_outputs is not None

    @property
    def first_language(self) -> str:
        """The language that is asked for; or else that of the grammar, or the model's own."""
        grammar = self.options.grammar
        if grammar is not None and self.options.language == "auto" and self.model.card.other_languages:
            return self.model.remembered(_language_of_grammar, grammar)
        return self.language_of("")

    def language_of(self, text: str) -> str:
        """Return the language that is asked for, or else the one that this text is written in."""
        card = self.model.card
        wanted = self.options.language
        if wanted == "auto" or card.language == "und":  # a model of no stated language takes any
            return choose_language(text, card.languages)
        if wanted not in card.languages:
            raise InputError(f"the model {card.name} does not recognise {wanted}, only {', '.join(card.languages)}")
        return wanted

    def in_language(self, language: str) -> "Request":
        """If languages compete, each gets the added words that it can read."""
        model = self.model.in_language(language)
        words = self.options.words
        if words and self.languages_compete and self.model.card.other_languages:
            return Request(model, self.options.changed(words=self.model.remembered(_words_for, words, language)))
        return Request(model, self.options)


def _language_of_grammar(model: Model, grammar: str) -> str:
    from hmnet.grammar.jsgf import spoken_text  # its parser would slow every start

    return choose_language(spoken_text(grammar), model.card.languages)


def _words_for(model: Model, words: str, language: str) -> str:
    """Blank the lines that are for other languages. The first keeps those that none can read, and so reports them."""
    dropped = _unreadable_lines(model.in_language(language), words)
    if dropped and language == model.card.language:
        dropped -= lines_that_no_language_reads(model, model.card.languages, words)
    return "\n".join("" if number in dropped else line for number, line in enumerate(words.splitlines(), 1))


def lines_that_no_language_reads(model: Model, languages: list[str], words: str) -> set[int]:
    return set.intersection(*(_unreadable_lines(model.in_language(language), words) for language in languages))


def _unreadable_lines(model: Model, words: str) -> set[int]:
    return unreadable_lines(words, reader_for(model), model.writing)
