"""Japanese phones under other names: IPA, other toolkits' labels, and morae."""

import re
from collections.abc import Sequence
from itertools import zip_longest

from hmnet.results import Phone
from hmnet.text.japanese import kana
from hmnet.text.terms import PAUSE, Phones

_IPA = {"u": "ɯ", "g": "ɡ", "r": "ɾ", "sh": "ɕ", "ch": "tɕ", "zh": "dʑ", "ng": "ɴ", "q": "ʔ"}
_IPA_OF_H_BEFORE = {"i": "ç", "j": "ç", "u": "ɸ"}
_MORA_ENDS = {label for phone in (*kana.VOWELS, "ng", "q") for label in (phone, _IPA.get(phone, phone))}

# Julius and Open JTalk write y where the report has j, and j where it has zh.
_OTHER_LABELS = {"N": "ng", "cl": "q", "j": "zh"}
_OTHER_PHONES = {"y": "j", "f": "h", "v": "b"}
_PALATALS = ("sh", "ch", "zh")


def ipa(phones: Sequence[str]) -> list[str]:
    symbols = []
    for phone, following in zip_longest(phones, phones[1:], fillvalue=""):
        if phone == "h":
            symbols.append(_IPA_OF_H_BEFORE.get(following, phone))
        else:
            symbols.append(_IPA.get(phone, phone))
    return symbols


def own_phones(labels: Sequence[str]) -> list[Phones]:
    """Return the report's phones for each label, whether the labels are the report's, Julius's or Open JTalk's."""
    if {*kana.PHONES, PAUSE}.issuperset(labels):
        return [(label,) for label in labels]
    return [_phones_of(label, following) for label, following in zip_longest(labels, labels[1:], fillvalue="")]


def _phones_of(label: str, following: str) -> Phones:
    plain = _OTHER_LABELS.get(label, label.lower())
    spaced = re.sub(r"(?<=\w)([yw])$", r" \1", plain)  # ky is k y
    spaced = re.sub(r"(\w):", r"\1 \1", spaced)  # a: is a a
    phones = tuple(_OTHER_PHONES.get(phone, phone) for phone in spaced.split())
    if plain in _PALATALS and following.lower().startswith(("a", "u", "o")):
        return (*phones, "j")
    return phones


def timed_morae(phones: Sequence[Phone]) -> list[Phone]:
    """Join the phones of a word, in the report's symbols or IPA, into morae."""
    morae = []
    start = 0
    for stop, phone in enumerate(phones, 1):
        if phone.text in _MORA_ENDS or stop == len(phones):
            text = "".join(member.text for member in phones[start:stop])
            morae.append(Phone(text, phones[start].start, phone.end))
            start = stop
    return morae
