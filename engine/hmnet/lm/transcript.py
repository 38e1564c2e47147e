"""A known transcript as a language model, for alignment."""

from collections.abc import Sequence
from itertools import chain

from hmnet.lm.language_model import LanguageModel
from hmnet.lm.lexical_trees import LexicalTrees
from hmnet.lm.lexicon import Lexicon
from hmnet.lm.tree_building import Arc, build_trees, pack_arcs
from hmnet.text.terms import Entry

VARIANT_COST = 1.5  # of any reading but the usual one


class Transcript(LanguageModel):
    """One state before each word. Every word is given as the ways in which it may be said, the usual one first."""

    closed = True

    def __init__(self, words: Sequence[Sequence[Entry]], phone_set: Sequence[str]) -> None:
        super().__init__(phone_set)
        lexicon = Lexicon.for_search(chain.from_iterable(words), phone_set)
        following = [
            reading_arcs(terms, cost=0, target=state + 1) for state, terms in enumerate(lexicon.term_numbers(words))
        ]
        states, nodes = build_trees(lexicon, pack_arcs([*following, []]))
        states["final_cost"][-1] = 0
        self.own = LexicalTrees(states, nodes, lexicon.phones)
        self.lexicons = [lexicon]


def reading_arcs(terms: Sequence[int], cost: float, target: int) -> list[Arc]:
    """Return an arc for each reading of a word. The usual reading comes first, and the others cost more."""
    usual, *others = terms
    return [Arc(usual, cost, target), *(Arc(term, cost + VARIANT_COST, target) for term in others)]
