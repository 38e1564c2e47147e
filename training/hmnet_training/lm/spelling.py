"""A made-up text that shows a language model what written text cannot: hesitating, and spelling unknown names."""

from collections.abc import Iterable, Iterator, Sequence
from random import Random

import numpy as np

from hmnet.text import Writing
from hmnet.text.terms import Entry
from hmnet_training.lm.text import BREAK, Text

_SENTENCES = 80_000  # of all the texts together
_STRAY_NAME = 0.05  # the chance that a name replaces another word
_FIRST_FILLER = 0.1  # the chance of a filler before a sentence's first word
_LATER_FILLER = 0.015  # and before any other


def spelling_text(texts: Sequence[Text], known: Iterable[Entry], writing: Writing) -> Text:
    """Take sentences that have a name, and spell any of the known names in its place and in a few others."""
    names = [writing.spell(entry.term) for entry in known if writing.is_spelled_out(entry.term)]
    fillers = [entry for text in writing.fillers for entry in writing.read(text) if entry.term.kind == "filler"]
    if not names or not fillers:
        return Text.of([])
    random = Random(0)

    def respoken(text: Text) -> Iterator[list[Entry]]:
        is_name = [writing.is_spelled_out(entry.term) for entry in text.entries]
        with_names = np.unique(text.sentence_numbers()[np.array([*is_name, False])[text.tokens]])
        said: list[Entry] = []
        for token in text.selected(with_names[: _SENTENCES // len(texts)]).tokens.tolist():
            if token == BREAK:
                yield said
                said = []
                continue
            if random.random() < (_LATER_FILLER if said else _FIRST_FILLER):
                said.append(random.choice(fillers))
            if is_name[token] or random.random() < _STRAY_NAME:
                said += random.choice(names)
            else:
                said.append(text.entries[token])

    return Text.of(sentence for text in texts for sentence in respoken(text))
