"""Reading a user's text for a model: its words as written, each with the ways to say it."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, islice, pairwise, product
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from hmnet.errors import InputError
from hmnet.lm.lexicon import Lexicon
from hmnet.text import Writing, lists
from hmnet.text.letter_to_sound import Rules
from hmnet.text.terms import Entry, Phones, Term

_MAX_VARIANTS = 6
_MAX_WORDINGS = 24  # pronunciations of a word that may be said in several ways, such as a number
_MARKS_AROUND = re.compile(r"^[\s\"“‘(\[]+|[\s\"”’)\].,;:?!]+$")
_TAG = re.compile(r"(</?[A-Za-z][\w.-]*(?: [\w-]+=[^<>\n]*)?/?>)")


class Pronunciation(NamedTuple):
    """One way to say a piece of text."""

    reading: str
    phones: Phones


class _Piece(NamedTuple):
    """A stretch of a text. Punctuation has no pronunciations."""

    text: str
    pronunciations: list[Pronunciation]


class Reader:
    """Finds pronunciations: the user's own first, then the language's, the lexicon's and those of the rules."""

    def __init__(
        self,
        writing: Writing,
        lexicon: Lexicon | None,
        phone_set: Sequence[str],
        readings: Mapping[str, list[Entry]] | None = None,
        rules: Rules | None = None,
    ) -> None:
        self._writing = writing
        self._lexicon = lexicon
        self.phone_set = phone_set
        self._own_readings = readings or {}
        self._rules = rules
        longest_first = sorted(self._own_readings, key=len, reverse=True)
        self._own_word = re.compile(f"({'|'.join(map(re.escape, longest_first))})")

    def words(self, text: str) -> list[list[Entry]]:
        """Return each word's pronunciations, the usual one first. Their terms' texts add up to `text`.

        A tab counts as a space.
        """
        return _words_of(self._pieces(text))

    def transcript_words(self, text: str) -> list[list[Entry]]:
        """As `words`, but a tag such as `<i>` or `<noise>` is not said, unless the user has given it a reading."""
        pieces: list[_Piece] = []
        for part in filter(None, _TAG.split(text)):
            is_unspoken = _TAG.fullmatch(part) and part not in self._own_readings
            pieces += [_Piece(part, [])] if is_unspoken else self._pieces(part)
        return _words_of(pieces)

    def entries_of(self, listed: lists.ListedWord) -> list[Entry]:
        """Return the ways to say an entry of a list, as one term."""
        writing = self._writing
        sounds_like = listed.reading if listed.reading and writing.is_respelling(listed.reading) else ""
        if wordings := [] if listed.reading and not sounds_like else writing.wordings(sounds_like or listed.word):
            choices = islice(product(*(self._of_ways(ways) for _, ways in wordings)), _MAX_VARIANTS)
            term = Term(listed.word, listed.reading)
            return [Entry(term, tuple(phone for part in choice for phone in part.phones)) for choice in choices]
        if listed.reading or writing.is_reading(listed.word):
            reading = listed.reading or listed.word
            term = Term(listed.word, writing.tidy_reading(reading))
            return [Entry(term, phones) for phones in writing.pronounce(reading)]
        parts = [self.usual_entry(entry) for entry in writing.read(listed.word, quickly=True)]
        if not parts:
            raise InputError(f"{listed.word[:40]!r} has nothing to say in it")
        reading, phones = _joined(parts)
        return [Entry(Term(listed.word, writing.tidy_reading(reading)), phones)]

    def with_phrase_list(self, text: str) -> tuple[str, "Reader"]:
        """Return a list's bare phrases, each on its own line still, and a reader that knows any readings it gives."""
        lines = [""] * len(text.splitlines())
        readings = dict(self._own_readings)

        def take(row: lists.Row) -> None:
            phrase = lists.parse_phrase(row, self._writing)
            lines[row.line - 1] = phrase.word
            if phrase.reading:
                readings[phrase.word] = readings.get(phrase.word, []) + self.entries_of(phrase)

        lists.convert_rows(lists.rows_of(text, self._writing), take, "grammar")
        return "\n".join(lines), Reader(self._writing, self._lexicon, self.phone_set, readings, self._rules)

    def usual_entry(self, entry: Entry) -> Entry:
        """Give a term from `Writing.read` its usual pronunciation."""
        text = entry.term.text
        if entry.phones and text not in self._own_readings:
            return entry
        if listed := self._listed(text):
            return listed[0]
        raise InputError(f"cannot read {text[:40]!r}; give its reading among the added words")

    def ways_to_say(self, entry: Entry) -> list[Entry]:
        """Return every pronunciation of a term from `Writing.read`, the usual one first; none if it cannot be read."""
        if entry.phones:
            return [entry, *self._writing.other_readings(entry.term)]
        return [Entry(entry.term, other.phones) for other in self._listed(entry.term.text)]

    def _pieces(self, text: str) -> Iterator[_Piece]:
        # Without spaces, the user's words must be cut out before the language's reader cuts them up.
        cuts_own_words = self._own_readings and not self._writing.separator
        for sentence in self._writing.sentences(text.replace("\t", " ")):
            parts = self._own_word.split(sentence) if cuts_own_words else [sentence]
            for part in filter(None, parts):
                if part in self._own_readings:
                    yield _Piece(part, [_joined([entry]) for entry in self._own_readings[part]])
                else:
                    yield from self._cut(part)

    def _cut(self, text: str) -> Iterator[_Piece]:
        """Cut the text where its terms meet. What reading respells, such as a number in digits, stays in one piece."""
        if wordings := self._writing.wordings(text):
            stops = [*(wording.start for wording in wordings[1:]), len(text)]
            for (start, ways), stop in zip(wordings, stops, strict=True):
                own = self._own_readings.get(_MARKS_AROUND.sub("", text[start:stop]), [])
                yield _Piece(text[start:stop], [_joined([entry]) for entry in own] or self._of_ways(ways))
            return
        entries = self._writing.read(text)
        if not entries:
            yield _Piece(text, [])
            return
        cuts = [(0, 0), *_term_starts(entries, text).items(), (len(text), len(entries))]
        for (start, first), (stop, last) in pairwise(cuts):
            yield _Piece(text[start:stop], self._pronunciations(entries[first:last]))

    def _pronunciations(self, entries: Sequence[Entry]) -> list[Pronunciation]:
        usual = _joined([self.usual_entry(entry) for entry in entries])
        by_phones = {usual.phones: usual}
        if len(entries) == 1:
            term, phones = entries[0]
            others = self._writing.other_readings(term) if phones else self._listed(term.text)
            for other in others:
                if set(other.phones).issubset(self.phone_set):
                    by_phones.setdefault(other.phones, _joined([other]))
        return list(by_phones.values())[:_MAX_VARIANTS]

    def _of_ways(self, ways: Sequence[Sequence[Term]]) -> list[Pronunciation]:
        """Say each way with its terms' first pronunciations, then with their second ones, and so on."""
        variants = [[self._pronunciations([Entry(term, ())]) for term in way] for way in ways]
        said = (
            tuple(phone for choices in way for phone in choices[rank % len(choices)].phones)
            for rank in range(_MAX_VARIANTS)
            for way in variants
        )
        return [Pronunciation("", phones) for phones in dict.fromkeys(said)][:_MAX_WORDINGS]

    def _listed(self, text: str) -> list[Entry]:
        if own := self._own_readings.get(text):
            return own
        if found := self._looked_up(text):
            return found
        if self._rules:
            return [Entry(Term(text), phones) for phones in self._rules.pronounce(text)]
        guesses = self._writing.guess(text, lambda word: [entry.phones for entry in self._looked_up(word)])
        return [Entry(Term(text), phones) for phones in guesses]

    def _looked_up(self, text: str) -> list[Entry]:
        """Entries that have the same capitals come first."""
        found = self._lexicon.lookup(text, self.phone_set) if self._lexicon else []
        return sorted(found, key=lambda entry: entry.term.text != text)


def _term_starts(entries: Sequence[Entry], text: str) -> dict[int, int]:
    """Return the places inside `text` at which a term plainly starts, each with that term's number."""
    respelled = "".join(entry.term.text for entry in entries)
    places: dict[int, int] = {}  # from the respelled text to the text
    for block in Levenshtein.opcodes(respelled, text).as_matching_blocks():
        if block.size:
            places |= {block.a + offset: block.b + offset for offset in range(block.size + 1)}
    starts = accumulate(len(entry.term.text) for entry in entries[:-1])
    return {places[start]: number for number, start in enumerate(starts, 1) if 0 < places.get(start, 0) < len(text)}


def _words_of(pieces: Iterable[_Piece]) -> list[list[Entry]]:
    words: list[_Piece] = []
    for piece in pieces:
        if words and not (piece.pronunciations and words[-1].pronunciations):  # punctuation joins its neighbour
            before = words.pop()
            piece = _Piece(before.text + piece.text, before.pronunciations or piece.pronunciations)
        words.append(piece)
    return [_entries(word) for word in words if word.pronunciations]


def _entries(word: _Piece) -> list[Entry]:
    return [Entry(Term(word.text, reading), phones) for reading, phones in word.pronunciations]


def _joined(entries: Sequence[Entry]) -> Pronunciation:
    reading = "".join(entry.term.reading for entry in entries)
    return Pronunciation(reading, tuple(phone for entry in entries for phone in entry.phones))
