"""The spans as a language model, so that one search both chooses between the passes and aligns the choice."""

from collections.abc import Sequence
from math import inf
from typing import NamedTuple

from hmnet.lm.language_model import LanguageModel
from hmnet.lm.lexical_trees import LexicalTrees
from hmnet.lm.lexicon import Lexicon
from hmnet.lm.transcript import VARIANT_COST
from hmnet.lm.tree_building import Arc, build_trees, pack_arcs
from hmnet.pipeline.stages.attention.spans import Candidate, Span
from hmnet.text.terms import Entry, Term


class Branch(NamedTuple):
    """One way through a span."""

    span: Span
    words: Sequence[Candidate]
    cost: float


class Choice(NamedTuple):
    """What a label of the search stands for."""

    span: Span
    word: Candidate
    entry: Entry


class _State(NamedTuple):
    """What may come next. An arc's term is the number of a choice."""

    arcs: list[Arc]
    final_cost: float


class Choices(LanguageModel):
    """A sentence takes one branch of each span in turn. States are numbered from the end."""

    closed = True

    def __init__(self, spans: Sequence[Sequence[Branch]], phone_set: Sequence[str]) -> None:
        super().__init__(phone_set)
        self._choices: list[Choice] = []
        self._states = [_State([], 0)]
        for branches in reversed(spans):
            after = len(self._states) - 1
            entrances = [self._entrance(branch, after) for branch in branches]
            arcs = [arc for entrance in entrances for arc in entrance.arcs]
            self._states.append(_State(arcs, min(entrance.final_cost for entrance in entrances)))
        self.start = len(self._states) - 1

        # Each choice is a term of its own, named by its number, so that a path shows which branches it took.
        numbered = (Entry(Term(str(number)), choice.entry.phones) for number, choice in enumerate(self._choices))
        lexicon = Lexicon.for_search(numbered, phone_set)
        terms = {term.text: number for number, term in enumerate(lexicon.terms())}
        following = [[arc._replace(term=terms[str(arc.term)]) for arc in state.arcs] for state in self._states]
        states, nodes = build_trees(lexicon, pack_arcs(following))
        states["final_cost"] = [state.final_cost for state in self._states]
        self.own = LexicalTrees(states, nodes, lexicon.phones)
        self.lexicons = [lexicon]

    def choice(self, label: int) -> Choice:
        return self._choices[int(super().entry(label).term.text)]

    def entry(self, label: int) -> Entry:
        return self.choice(label).entry

    def _entrance(self, branch: Branch, after: int) -> _State:
        """Add the states within a branch, and return how to enter it. An empty one is entered by what follows it."""
        for word in reversed(branch.words):
            arcs = []
            for rank, entry in enumerate(word.entries):
                arcs.append(Arc(len(self._choices), VARIANT_COST * (rank > 0), after))
                self._choices.append(Choice(branch.span, word, entry))
            after = len(self._states)
            self._states.append(_State(arcs, inf))
        first = self._states[after]
        arcs = [arc._replace(cost=arc.cost + branch.cost) for arc in first.arcs]
        return _State(arcs, first.final_cost + branch.cost)
