"""Reading a text in which a user's listed words stay whole, with the readings that the user gave."""

import re
from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from hmnet.text import writing_for
from hmnet.text.terms import Entry
from hmnet_training.lm.text import BREAK, Text, read_lines


def read_with_words(lines: Sequence[str], listed: Sequence[Entry], language: str) -> Text:
    """Each listed word is also a sentence of its own, so that it can be recognised even if no line has it."""
    text = read_lines(lines, language)
    if not listed:
        return text
    separator = writing_for(language).separator
    spellings: dict[str, Entry] = {}
    for entry in listed:
        spellings.setdefault(_spelling(entry.term.text, language), entry)
    spellings.pop("", None)
    longest_first = sorted(spellings, key=len, reverse=True)
    pattern = re.compile("|".join(map(re.escape, longest_first)) or "(?!)")
    sentences = []
    for tokens in np.split(text.tokens, np.flatnonzero(text.tokens == BREAK) + 1)[:-1]:
        entries = [text.entries[token] for token in tokens[:-1].tolist()]
        sentences.append(_with_words(entries, pattern, spellings, separator))
    return Text.of([*sentences, *([entry] for entry in listed)])


def _spelling(word: str, language: str) -> str:
    """Return a word as the terms of a text would spell it: 第3工場 becomes 第三工場."""
    writing = writing_for(language)
    entries = writing.read(word, quickly=True)
    return "".join(entry.term.text.casefold() + writing.separator for entry in entries)


def _with_words(
    entries: Sequence[Entry], pattern: re.Pattern[str], spellings: dict[str, Entry], separator: str
) -> list[Entry]:
    """Replace each run of whole terms that spells a listed word."""
    texts = [entry.term.text.casefold() + separator for entry in entries]
    term_at = {place: number for number, place in enumerate(accumulate(map(len, texts), initial=0))}
    sentence: list[Entry] = []
    done = 0
    for match in pattern.finditer("".join(texts)):
        if match.start() in term_at and match.end() in term_at:
            sentence += [*entries[done : term_at[match.start()]], spellings[match[0]]]
            done = term_at[match.end()]
    return [*sentence, *entries[done:]]
