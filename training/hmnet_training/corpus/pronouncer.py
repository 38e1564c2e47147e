"""From a transcript to its words, each with the ways in which it may have been said."""

from collections.abc import Sequence
from itertools import accumulate, chain, pairwise

from rapidfuzz.distance import Levenshtein

from hmnet.errors import InputError
from hmnet.lm.lexicon import MAX_WORD_PHONES
from hmnet.text import Writing, writing_for
from hmnet.text.letter_to_sound import Rules
from hmnet.text.terms import PAUSE, Entry, Phones, Term
from hmnet_training.corpus.utterance import Utterance

Words = list[list[Entry]]  # each word of a transcript, with its variants


class Pronouncer:
    """Uses the dictionary if there is one; else the language's own readings; else rules, by default the letters."""

    def __init__(
        self, language: str, dictionary: Sequence[Entry] = (), rules: Rules | None = None, *, linear: bool = False
    ) -> None:
        """If `linear`, each word is said in its usual way alone."""
        self.language = language
        self._most_variants = 1 if linear else None
        self.rules = rules
        if not rules and not dictionary and self.writing.separator:
            self.rules = Rules()
        # A word's spelling and then its pronunciations, as lines of text: a copy goes with every job, and named
        # tuples are slow to pickle.
        self._lines: dict[str, str] = {}
        self._usual_spellings: dict[str, str] = {}  # where capitals tell words apart
        has_capitals = self.writing.has_capitals
        for entry in dict.fromkeys(dictionary):
            key = entry.term.text if has_capitals else entry.term.text.casefold()
            if has_capitals:
                self._usual_spellings.setdefault(key.casefold(), key)
            self._lines.setdefault(key, entry.term.text)
            self._lines[key] += "\n" + " ".join(entry.phones)

    @property
    def writing(self) -> Writing:
        return writing_for(self.language)

    def variants(self, entry: Entry) -> list[Entry]:
        plain = entry.term.text.casefold()
        if lines := self._lines.get(entry.term.text) or self._lines.get(self._usual_spellings.get(plain, plain)):
            text, *pronunciations = lines.split("\n")
            term = self.writing.term_of(text)
            return [Entry(term, tuple(line.split())) for line in pronunciations[: self._most_variants]]
        if self.rules:
            by_rule = self.rules.pronounce(entry.term.text)
            return [Entry(entry.term, phones) for phones in by_rule[: self._most_variants]]
        return [entry] if entry.phones else []

    def dictionary(self) -> list[Entry]:
        return [entry for word in self._lines for entry in self.variants(Entry(Term(word), ()))]

    def words(self, utterance: Utterance) -> Words:
        entries = self.writing.read(utterance.text)
        if self.rules:  # a dash or a silent word has no sound to lack
            entries = [entry for entry in entries if self.variants(entry)]
        words = [self.variants(entry) for entry in entries]
        if utterance.phones:
            expected = [variants[0].phones for variants in words if variants]
            return [[Entry(Term(" ".join(phones)), phones)] for phones in _divide(utterance.phones, expected)]
        if unknown := [entry.term.text for entry, variants in zip(entries, words, strict=True) if not variants]:
            raise InputError(f"no pronunciation for {', '.join(dict.fromkeys(unknown))}")
        return words


def phones_of(words: Words) -> set[str]:
    """Return the phones that any variant uses."""
    return {phone for entry in chain.from_iterable(words) for phone in entry.phones}


def _divide(phones: Phones, words: Sequence[Phones]) -> list[Phones]:
    """Cut given phones where a pause may fall: at marked pauses, and where the text's words end."""
    cuts = {0, len(phones)}
    for place, phone in enumerate(phones):
        if phone == PAUSE or not words:
            cuts.update((place, place + 1))
    word_ends = set(accumulate(map(len, words)))
    expected = [phone for word in words for phone in word]
    for block in Levenshtein.opcodes(expected, phones).as_matching_blocks():
        cuts.update(block.b + n for n in range(block.size + 1) if block.a + n in word_ends)

    pieces: list[Phones] = []
    for start, stop in pairwise(sorted(cuts)):
        word = phones[start:stop]
        pieces += [word[n : n + MAX_WORD_PHONES] for n in range(0, len(word), MAX_WORD_PHONES)]
    return [piece for piece in pieces if piece != (PAUSE,)]
