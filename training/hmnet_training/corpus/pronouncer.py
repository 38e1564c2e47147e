"""From a transcript to its words, each with the ways in which it may have been said."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

from rapidfuzz.distance import Levenshtein

from hmnet.errors import InputError
from hmnet.language.lexicon import MAX_WORD_PHONES, PAUSE, Entry, Phones, Term, letters
from hmnet.writing import writing_for
from hmnet_training.corpus.manifest import Utterance

Words = list[list[Entry]]


class Pronouncer:
    """Uses the dictionary if there is one; else the language's own readings; else the letters of each word."""

    def __init__(self, language: str, dictionary: Sequence[Entry] = ()) -> None:
        self._writing = writing_for(language)
        self._dictionary: dict[str, list[Entry]] = {}
        for entry in dictionary:
            self._dictionary.setdefault(entry.term.text.casefold(), []).append(entry)

    def variants(self, entry: Entry) -> list[Entry]:
        if found := self._dictionary.get(entry.term.text.casefold()):
            return found
        if entry.phones:
            return [entry]
        spelled = letters(entry.term.text)
        return [Entry(entry.term, spelled)] if spelled and self._writing.separator and not self._dictionary else []

    def words(self, utterance: Utterance) -> Words:
        entries = self._writing.read(utterance.text)
        words = [self.variants(entry) for entry in entries]
        if utterance.phones:
            guess = [variants[0].phones for variants in words if variants]
            return [[Entry(Term(" ".join(phones)), phones)] for phones in _divide(utterance.phones, guess)]
        if unknown := [entry.term.text for entry, variants in zip(entries, words, strict=True) if not variants]:
            raise InputError(f"no pronunciation for {', '.join(unknown[:5])}")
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
