"""A phone that ends a word is longer and less distinct, so a model may hold a second version of it for that place.

Only numbered phones tell the two apart. Entries and results always name the plain one.
"""

from collections.abc import Container, Sequence

WORD_END = " #"  # no phone's own name has a space


def plain(phone: str) -> str:
    return phone.removesuffix(WORD_END)


def as_word(phones: Sequence[str], phone_set: Container[str]) -> tuple[str, ...]:
    """Return the phones with the last in its word-final version, if the set has one."""
    last = phones[-1] + WORD_END
    return (*phones[:-1], last) if last in phone_set else tuple(phones)
