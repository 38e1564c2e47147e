"""What the search asks of a language: which words may follow a state, at what cost, and whether it may end."""

from collections.abc import Iterable, Sequence

import numpy as np

from hmnet._util.arrays import offsets_of
from hmnet.lm.lexical_trees import NO_TREES, Arcs
from hmnet.lm.lexicon import Lexicon
from hmnet.text.terms import Entry

Arc = tuple[int, float, int]  # term, cost, next state


class LanguageModel:
    """Two forests, numbered as one: the model's, which all streams share, and a small one for this request.

    A word's label is the place where its phones start, in the same joint numbering.
    """

    closed = False  # whether speech can fall outside it, so that nothing is certain before the end

    def __init__(self, phone_set: Sequence[str], start: int = 0) -> None:
        self.phone_set, self.start = phone_set, start
        self.shared = self.own = NO_TREES
        self.lexicons: list[Lexicon] = []
        self._entries: dict[int, Entry] = {}

    def entry(self, label: int) -> Entry:
        if label not in self._entries:
            lexicon, place = self.lexicons[0], label
            if label >= len(lexicon.phones):
                lexicon, place = self.lexicons[1], label - len(lexicon.phones)
            if len(self._entries) > 4096:
                self._entries.clear()
            self._entries[label] = lexicon.entry(lexicon.entry_at(place), self.phone_set)
        return self._entries[label]

    def final_cost(self, state: int) -> float:
        shared = len(self.shared.states)
        return float(
            self.shared.states["final_cost"][state] if state < shared else self.own.states["final_cost"][state - shared]
        )

    def meaning(self, labels: Sequence[int]) -> tuple[str | None, list[str] | None]:
        """Return the rule that a sentence matches and its tags, if the language has such things."""
        return None, None

    def expand(self, states: Iterable[int]) -> None:
        """Give UNEXPANDED states their trees. Only languages with unboundedly many states have any."""
        raise NotImplementedError

    def restart(self) -> None:
        """Forget what `expand` has built, if it has grown large. The search calls this between segments."""

    def release(self) -> None:
        """Say that nothing uses this any longer, so that another request may."""


def pack_arcs(following: Sequence[Sequence[Arc]]) -> Arcs:
    table = np.array([arc for arcs in following for arc in arcs], np.float64).reshape(-1, 3)
    terms, costs, targets = table[:, 0].astype(np.int32), table[:, 1].astype(np.float32), table[:, 2].astype(np.int32)
    return Arcs(offsets_of([len(arcs) for arcs in following]), terms, costs, targets)
