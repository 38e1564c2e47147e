"""From recognised terms to written words: numbers, acronyms and titles."""

from collections.abc import Sequence

from hmnet.text.english.numbers import NumberFinder, unsettled
from hmnet.text.english.words import TITLES
from hmnet.text.terms import Term
from hmnet.text.writing import Group


def group(terms: Sequence[Term], pauses: Sequence[float]) -> list[Group]:
    numbers = NumberFinder(terms, pauses)
    groups = []
    previous = Group("", slice(0))  # the last word that is no filler
    start = 0
    while start < len(terms):
        word = numbers.number_at(start) or _acronym_at(terms, start) or _plain_word(terms, start)
        if word.is_number and previous.is_number:
            word = word._replace(gap="comma")
        if not word.filler:
            previous = word
        groups.append(word)
        start = word.terms.stop
    return groups


def settled(terms: Sequence[Term]) -> int:
    """Return how many of the terms will be written as they are now, whatever follows."""
    count = len(terms)
    while count:
        waits = _is_letter(terms[count - 1]) or terms[count - 1].text in TITLES
        waiting = 1 if waits else unsettled(terms[:count])
        if not waiting:
            break
        count -= waiting
    return count


def _plain_word(terms: Sequence[Term], place: int) -> Group:
    term = terms[place]
    following = terms[place + 1].text if place + 1 < len(terms) else ""
    is_name = following[:1].isupper() and following[1:2].islower()
    text = TITLES.get(term.text, term.text) if is_name else term.text
    return Group(
        text, slice(place, place + 1), filler=term.kind == "filler", is_title=text in (*TITLES.values(), "Ms.")
    )


def _is_letter(term: Term) -> bool:
    return len(term.text) == 1 and "A" <= term.text <= "Z"


def _acronym_at(terms: Sequence[Term], start: int) -> Group | None:
    """Beside a single other letter, as in "plan B I think", "I" is the pronoun."""
    stop = start
    while stop < len(terms) and _is_letter(terms[stop]):
        stop += 1
    letters = "".join(term.text for term in terms[start:stop])
    if len(letters.strip("I")) < 2:
        return None
    return Group(letters, slice(start, stop))
