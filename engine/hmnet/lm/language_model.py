"""What the search asks of a language model: which words may follow a state, at what cost, and whether it may end."""

from collections.abc import Iterable, Sequence

from hmnet.lm.lexical_trees import NO_TREES, JointTrees
from hmnet.lm.lexicon import Lexicon
from hmnet.text.terms import Entry

_MAX_CACHED_ENTRIES = 4096


class LanguageModel:
    """Two sets of lexical trees, numbered as one: the model's, which all requests share, and this request's own.

    A word's label is the place where its phones start, in the same joint numbering.
    """

    closed = False  # whether speech can fall outside it, so that nothing is certain before the end
    first_word_count = 0  # of a grammar: how many words its sentences can begin with

    def __init__(self, phone_set: Sequence[str], start: int = 0) -> None:
        self.phone_set = phone_set
        self.start = start
        self.shared = NO_TREES
        self.own = NO_TREES
        self.lexicons: list[Lexicon] = []  # one for each set of trees that it has
        self._entries: dict[int, Entry] = {}

    @property
    def trees(self) -> JointTrees:
        return JointTrees(self.shared, self.own)

    def entry(self, label: int) -> Entry:
        if label not in self._entries:
            if len(self._entries) > _MAX_CACHED_ENTRIES:
                self._entries.clear()
            self._entries[label] = self._read_entry(label)
        return self._entries[label]

    def _read_entry(self, place: int) -> Entry:
        lexicon = self.lexicons[0]
        if place >= len(lexicon.phones):
            place -= len(lexicon.phones)
            lexicon = self.lexicons[1]
        return lexicon.entry(lexicon.entry_at(place), self.phone_set)

    def final_cost(self, state: int) -> float:
        shared_count = len(self.shared.states)
        if state < shared_count:
            return float(self.shared.states["final_cost"][state])
        return float(self.own.states["final_cost"][state - shared_count])

    def meaning(self, labels: Sequence[int]) -> tuple[str | None, list[str] | None]:
        """Return the rule that a sentence matches and its tags, if the language model has such things."""
        return None, None

    def expand(self, states: Iterable[int]) -> None:
        """Give UNEXPANDED states their trees. Only grammars have any."""
        raise NotImplementedError

    def restart(self) -> None:
        """Forget what `expand` has built, if it has grown large. The search calls this between segments."""

    def release(self) -> None:
        """Say that nothing uses this any longer, so that another request may."""
