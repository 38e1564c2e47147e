"""A phone that ends a word is longer and less distinct, so a model may hold a second version of it for that place.

Only the search tells the two apart. Stored lexicons, entries and results always have the plain one.
"""

from collections.abc import Container, Sequence

WORD_END = " #"  # no phone's own name has a space


def plain(phone: str) -> str:
    return phone.removesuffix(WORD_END)


def plain_phones(phone_set: Sequence[str]) -> tuple[str, ...]:
    """They come first in a model's phone set, and so have the same numbers as in a model without word ends."""
    return tuple(phone for phone in phone_set if not phone.endswith(WORD_END))


def as_word(phones: Sequence[str], phone_set: Container[str]) -> tuple[str, ...]:
    """Return the phones with the last in its word-final version, if the set has one."""
    last = phones[-1] + WORD_END
    return (*phones[:-1], last) if last in phone_set else tuple(phones)
