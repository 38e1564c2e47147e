"""Reading a user's text for a model: its words as written, each with the ways to say it."""

import re
from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise

from rapidfuzz.distance import Levenshtein

from hmnet.errors import InputError
from hmnet.lm.lexicon import Lexicon
from hmnet.text import Writing
from hmnet.text.letter_to_sound import Rules
from hmnet.text.terms import Entry, Phones, Term
from hmnet.text.writing import Group

_EDGES = re.compile(r"^[\s、。「」『』（）()\[\]\"“”,.!?！？;:・…]+|[\s、。「」『』（）()\[\]\"“”,.!?！？;:・…]+$")
_SENTENCE = re.compile(r"[^\n。]{0,400}[\n。]|[^\n。]{0,400}[\s、]|[^\n。]{1,400}")
_MAX_VARIANTS = 6

Sound = tuple[str, Phones]  # a reading and its phones


class Verbatim(Writing):
    """Writes terms that hold the user's own text, with the spaces and punctuation that followed it."""

    def group(self, terms: Sequence[Term]) -> list[Group]:
        return [Group(bare(term.text), slice(n, n + 1)) for n, term in enumerate(terms)]

    def text_of(self, terms: Sequence[Term]) -> str:
        return "".join(term.text for term in terms).strip()


def bare(text: str) -> str:
    return _EDGES.sub("", text) or text.strip()


class Reader:
    def __init__(
        self,
        writing: Writing,
        lexicon: Lexicon | None,
        phone_set: Sequence[str],
        readings: Mapping[str, list[Entry]] | None = None,
        rules: Rules | None = None,
    ) -> None:
        """`readings` are the user's own, and win over all others."""
        self._writing, self._lexicon, self._phone_set, self._readings = writing, lexicon, phone_set, readings or {}
        self._rules = rules
        self._own_words = re.compile(
            f"({'|'.join(map(re.escape, sorted(self._readings, key=len, reverse=True))) or '(?!)'})"
        )

    def words(self, text: str) -> list[list[Entry]]:
        """Return each word's pronunciations, the usual one first. Their terms' texts add up to `text`."""
        found: list[tuple[str, list[Sound]]] = []
        for sentence in _SENTENCE.findall(text):
            for piece in filter(None, self._own_words.split(sentence) if not self._writing.separator else [sentence]):
                found += (
                    self._locate(piece)
                    if piece not in self._readings
                    else [(piece, [_joined([entry]) for entry in self._readings[piece]])]
                )
        words: list[tuple[str, list[Sound]]] = []
        for written, sounds in found:
            if words and not (sounds and words[-1][1]):  # punctuation joins its neighbour
                before = words.pop()
                written, sounds = before[0] + written, before[1] or sounds
            words.append((written, sounds))
        return [
            [Entry(Term(written, reading), phones) for reading, phones in sounds] for written, sounds in words if sounds
        ]

    def sound(self, text: str) -> Sound:
        """Return the reading and phones of a name or a phrase as a whole."""
        sounds = [self.usual_entry(entry) for entry in self._writing.read(text, quickly=True)]
        if not sounds:
            raise InputError(f"{text[:40]!r} has nothing to say in it")
        return _joined(sounds)

    def _locate(self, text: str) -> list[tuple[str, list[Sound]]]:
        """Cut the text where its terms meet. What reading rewrites, such as 15 as 十五, stays in one piece."""
        entries = self._writing.read(text)
        if not entries:
            return [(text, [])]
        starts = list(accumulate((len(entry.term.text) for entry in entries), initial=0))
        before, after = dict[int, int](), dict[int, int]()
        for block in Levenshtein.opcodes("".join(entry.term.text for entry in entries), text).as_matching_blocks():
            after |= {block.a + n: block.b + n for n in range(block.size)}
            before |= {block.a + n: block.b + n for n in range(1, block.size + 1)}
        places = (after.get(start, before.get(start)) for start in starts[1:-1])
        inner = {place: number for number, place in enumerate(places, 1) if place and place < len(text)}
        cuts = [(0, 0), *inner.items(), (len(text), len(entries))]
        return [
            (text[start:stop], self._variants(entries[first:last])) for (start, first), (stop, last) in pairwise(cuts)
        ]

    def _variants(self, entries: Sequence[Entry]) -> list[Sound]:
        first, *rest = (entry.term for entry in entries)
        others = [] if rest else self._writing.other_readings(first) if entries[0].phones else self._listed(first.text)
        others = [other for other in others if set(other.phones).issubset(self._phone_set)]
        readings: dict[Phones, str] = {}
        for reading, phones in map(
            _joined, [[self.usual_entry(entry) for entry in entries], *([other] for other in others)]
        ):
            readings.setdefault(phones, reading)
        return [(reading, phones) for phones, reading in readings.items()][:_MAX_VARIANTS]

    def usual_entry(self, entry: Entry) -> Entry:
        """Give a term from `Writing.read` its usual pronunciation."""
        text = entry.term.text
        if entry.phones and text not in self._readings:
            return entry
        if listed := self._listed(text):
            return listed[0]
        raise InputError(f"cannot read {text[:40]!r}; give its reading among the added words")

    def _listed(self, text: str) -> list[Entry]:
        listed = self._readings.get(text) or (self._lexicon.lookup(text, self._phone_set) if self._lexicon else [])
        return listed or [Entry(Term(text), phones) for phones in (self._rules.pronounce(text) if self._rules else ())]


def _joined(entries: Sequence[Entry]) -> Sound:
    return "".join(entry.term.reading for entry in entries), tuple(phone for entry in entries for phone in entry.phones)
