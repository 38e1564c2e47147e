"""The closed classes of words that both reading and writing know."""

from functools import lru_cache
from typing import NamedTuple

from hmnet.text.english import numerals
from hmnet.text.terms import Term


class Currency(NamedTuple):
    """The words for a unit of money, and for its hundredth."""

    one: str
    many: str
    one_cent: str
    cents: str


CURRENCIES = {
    "$": Currency("dollar", "dollars", "cent", "cents"),
    "€": Currency("euro", "euros", "cent", "cents"),
    "£": Currency("pound", "pounds", "penny", "pence"),
    "¥": Currency("yen", "yen", "sen", "sen"),
}
MONTHS = (
    "January", "February", "March", "April", "May", "June", "July", "August", "September", "October", "November",
    "December",
)  # fmt: skip
TITLES = {"mister": "Mr.", "missus": "Mrs.", "doctor": "Dr."}
FILLERS = ("uh", "um", "er", "erm")
NUMBER_WORDS = frozenset({*numerals.CARDINALS, *numerals.ORDINALS})

_SPELLINGS = {"ok": "okay", "e-mail": "email", "i": "I", "i'm": "I'm", "i'd": "I'd", "i'll": "I'll", "i've": "I've"}
_REMEMBERED = 2**15  # words


@lru_cache(_REMEMBERED)
def term_of(word: str) -> Term:
    """Numerals, fillers and titles lose their capitals, since the written form decides how they appear."""
    word = word.replace("’", "'")
    lower = word.lower()
    if lower in NUMBER_WORDS:
        return Term(lower, kind="number")
    if lower in FILLERS and word[1:].islower():
        return Term(lower, kind="filler")
    return Term(lower if lower in TITLES else _SPELLINGS.get(lower, word))
