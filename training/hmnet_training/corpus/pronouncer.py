"""From a transcript to its words, each with the ways in which it may have been said."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

from rapidfuzz.distance import Levenshtein

from hmnet.errors import InputError
from hmnet.lm.lexicon import MAX_WORD_PHONES
from hmnet.text import Writing, writing_for
from hmnet.text.letter_to_sound import Rules
from hmnet.text.terms import PAUSE, Entry, Phones, Term
from hmnet_training.corpus.utterance import Utterance

Words = list[list[Entry]]


class Pronouncer:
    """Uses the dictionary if there is one; else the language's own readings; else rules, by default the letters."""

    def __init__(
        self, language: str, dictionary: Sequence[Entry] = (), rules: Rules | None = None, *, linear: bool = False
    ) -> None:
        """If `linear`, each word is said in its usual way alone."""
        self.language, self._most = language, 1 if linear else None
        self.rules = rules or (Rules() if self.writing.separator and not dictionary else None)
        # Lines of text, because a copy goes with every job, and named tuples are slow to pickle.
        self._lines: dict[str, str] = {}
        for (text, *_), phones in dict.fromkeys(dictionary):
            self._lines[text.casefold()] = self._lines.get(text.casefold(), text) + "\n" + " ".join(phones)

    @property
    def writing(self) -> Writing:
        return writing_for(self.language)

    def variants(self, entry: Entry) -> list[Entry]:
        if lines := self._lines.get(entry.term.text.casefold()):
            text, *sounds = lines.split("\n")
            return [Entry(Term(text), tuple(sound.split())) for sound in sounds[: self._most]]
        if self.rules:
            return [Entry(entry.term, phones) for phones in self.rules.pronounce(entry.term.text)[: self._most]]
        return [entry] if entry.phones else []

    def dictionary(self) -> list[Entry]:
        return [entry for word in self._lines for entry in self.variants(Entry(Term(word), ()))]

    def words(self, utterance: Utterance) -> Words:
        entries = self.writing.read(utterance.text)
        if self.rules:  # a dash or a silent word has no sound to lack
            entries = [entry for entry in entries if self.variants(entry)]
        words = [self.variants(entry) for entry in entries]
        if utterance.phones:
            guess = [variants[0].phones for variants in words if variants]
            return [[Entry(Term(" ".join(phones)), phones)] for phones in _divide(utterance.phones, guess)]
        if unknown := [entry.term.text for entry, variants in zip(entries, words, strict=True) if not variants]:
            raise InputError(f"no pronunciation for {', '.join(dict.fromkeys(unknown))}")
        return words


def _divide(phones: Phones, words: Sequence[Phones]) -> list[Phones]:
    """Cut given phones where a pause may fall: at marked pauses, and where the text's words end."""
    word_ends = set(accumulate(map(len, words)))
    cuts = {0, len(phones), *(place + side for place, phone in enumerate(phones) if phone == PAUSE for side in (0, 1))}
    for block in Levenshtein.opcodes([phone for word in words for phone in word], phones).as_matching_blocks():
        cuts.update(block.b + n for n in range(block.size + 1) if block.a + n in word_ends)
    if not words:
        cuts.update(range(len(phones)))
    pieces = (
        phones[n : min(n + MAX_WORD_PHONES, b)] for a, b in pairwise(sorted(cuts)) for n in range(a, b, MAX_WORD_PHONES)
    )
    return [piece for piece in pieces if piece != (PAUSE,)]
