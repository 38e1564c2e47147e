"""Reading the decoder's text into terms such as the first pass gives, so that both are written in one style."""

from hmnet.model.model import Model
from hmnet.pipeline.customising import reader_for
from hmnet.pipeline.stages.attention.spans import Candidate
from hmnet.pipeline.stages.punctuation import UNMARKED
from hmnet.text import Writing
from hmnet.text.terms import Entry


def read_candidates(text: str, model: Model, added_words: str | None = None) -> list[Candidate]:
    writing = model.writing
    reader = reader_for(model, added_words)
    candidates: list[Candidate] = []
    for clause, mark in writing.clauses(text):
        entries = writing.read(clause, quickly=True)
        if not entries:
            continue
        opens_sentence = not candidates or candidates[-1].mark in tuple(writing.sentence_ends)
        if writing.has_capitals and opens_sentence:
            entries[0] = _without_opening_capital(entries[0], model)
        candidates += [Candidate(reader.ways_to_say(entry), entry.term) for entry in entries]
        candidates[-1] = candidates[-1]._replace(mark=mark)
    if _is_punctuated(text, writing):
        candidates[:-1] = [word._replace(mark=word.mark or UNMARKED) for word in candidates[:-1]]
    return candidates


def _is_punctuated(text: str, writing: Writing) -> bool:
    """Tell whether the text has all the marks that it needs. Otherwise the written form adds its own.

    Whisper writes a language with capitals either fully punctuated or bare. In others it leaves out many commas.
    """
    return writing.has_capitals and any(mark for _, mark in writing.clauses(text))


def _without_opening_capital(entry: Entry, model: Model) -> Entry:
    """The written form capitalises sentences. A word that the lexicon has only with a capital keeps it."""
    text = entry.term.text
    lowered = text[:1].lower() + text[1:]
    listed = model.decoding_networks["words"].lexicon.lookup(text, model.card.phones)
    if any(other.term.text == lowered for other in listed):
        return entry._replace(term=entry.term._replace(text=lowered))
    return entry
