from itertools import groupby, pairwise

import numpy as np
import pytest

from hmnet.lm.lexicon import Lexicon
from hmnet.text.terms import Entry, Term

PHONES = ("-", "a", "i", "k", "a #", "i #")


def spellings(lexicon):
    return [
        (lexicon.term(term).text, tuple(PHONES[phone] for phone in lexicon.phones[start:stop]))
        for term, (start, stop) in zip(lexicon.entry_terms, pairwise(lexicon.phone_starts), strict=True)
    ]


@pytest.mark.parametrize("seed", range(10))
def test_last_phones_are_marked_and_prefixes_stay_together_as_the_trees_need(seed):
    random = np.random.default_rng(seed)
    words = [(f"w{n}", tuple(random.choice(list("aik"), random.integers(1, 4)).tolist())) for n in range(25)]
    entries = [Entry(Term(text), phones) for text, phones in [*words, *((phone, (phone,)) for phone in "aik")]]
    lexicon = Lexicon.build(entries, PHONES).with_word_ends(PHONES)

    marked = [(term.text, (*phones[:-1], phones[-1] + " #" * (phones[-1] != "k"))) for term, phones in entries]
    assert sorted(spellings(lexicon)) == sorted([*marked, ("a", ("a",)), ("i", ("i",))])
    assert set(lexicon.entries(PHONES)) == set(entries)
    for depth in (1, 2, 3):
        runs = [prefix for prefix, _ in groupby(phones[:depth] for _, phones in spellings(lexicon))]
        assert len(runs) == len(set(runs))
