"""A made-up text that teaches a language model what written text cannot: hesitating, and spelling unknown names."""

from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np

from hmnet.text import Writing
from hmnet.text.terms import Entry
from hmnet_training.lm.text import BREAK, Text

_SENTENCES = 30_000  # of each text
_STRAY_NAME = 0.05
_FIRST_FILLER, _LATER_FILLER = 0.1, 0.015  # chances before a sentence's first word, and before another


def lessons(texts: Sequence[Text], known: Iterable[Entry], writing: Writing) -> Text:
    """Take the sentences that have a name, and spell any of the known names in its place and in a few others."""
    names = [writing.spell(entry.term) for entry in known if writing.is_spelled_out(entry.term)]
    fillers = [entry for text in writing.fillers for entry in writing.read(text) if entry.term.kind == "filler"]
    random, numbers, tokens = np.random.default_rng(0), dict[Entry, int](), list[int]()
    for text in texts if names and fillers else ():
        is_name = np.array([*(writing.is_spelled_out(entry.term) for entry in text.entries), False])
        sentences = (own[:-1] for own in np.split(text.tokens, np.flatnonzero(text.tokens == BREAK) + 1))
        for sentence in islice((own for own in sentences if is_name[own].any()), _SENTENCES):
            for place, token in enumerate(sentence.tolist()):
                hesitates = random.random() < (_LATER_FILLER if place else _FIRST_FILLER)
                said = [fillers[random.integers(len(fillers))]] if hesitates else []
                said += (
                    names[random.integers(len(names))]
                    if is_name[token] or random.random() < _STRAY_NAME
                    else [text.entries[token]]
                )
                tokens += [numbers.setdefault(entry, len(numbers)) for entry in said]
            tokens.append(BREAK)
    return Text(list(numbers), np.array(tokens, np.int32))
