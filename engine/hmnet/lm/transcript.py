"""A known transcript as a language, for alignment."""

from collections.abc import Sequence

from hmnet.lm.language_model import LanguageModel, pack_arcs
from hmnet.lm.lexical_trees import LexicalTrees, build_trees
from hmnet.lm.lexicon import Lexicon
from hmnet.text.terms import Entry

VARIANT_COST = 1.5  # of any reading but the usual one


class Transcript(LanguageModel):
    """One state before each word. Every word is given as the ways in which it may be said, the usual one first."""

    closed = True

    def __init__(self, words: Sequence[Sequence[Entry]], phone_set: Sequence[str]) -> None:
        super().__init__(phone_set)
        lexicon = Lexicon.build((entry for variants in words for entry in variants), phone_set).with_word_ends(
            phone_set
        )
        numbers = {term: number for number, term in enumerate(lexicon.terms())}
        following = [
            [(numbers[term], VARIANT_COST * (rank > 0), state) for rank, term in enumerate(terms)]
            for state, terms in enumerate((dict.fromkeys(entry.term for entry in variants) for variants in words), 1)
        ]
        states, nodes = build_trees(lexicon, pack_arcs([*following, []]))
        states["final_cost"][-1] = 0
        self.own, self.lexicons = LexicalTrees(states, nodes, lexicon.phones), [lexicon]
