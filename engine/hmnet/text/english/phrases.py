"""Where a line of English may break."""

import re
from itertools import pairwise

from hmnet.text.english.numerals import SCALES
from hmnet.text.english.reading import ABBREVIATION

_DETERMINERS = "a an the my your his its our their every each"
_PREPOSITIONS = "of to in on at for with from by into onto upon about after before between through under without during"
_CONJUNCTIONS = "and but or nor because although though if unless when while where whether than as that which who whose"
_SUBJECTS = "i we he she they"
_AUXILIARIES = "is are was were am be been has have had will would shall should can could may might must do does did"
_OPENERS = frozenset(f"{_DETERMINERS} {_PREPOSITIONS} {_CONJUNCTIONS} {_SUBJECTS} {_AUXILIARIES}".split())
_LEANERS = _OPENERS | {"not", "very", "no", "this", "these", "those", "you"}
_AFTER_NUMBER = ("AM", "PM", "o'clock", *SCALES)


def line_breaks(text: str) -> dict[int, bool]:
    """Return the offsets at which a line may start, and for each whether a phrase starts there."""
    return {
        after.start(): _starts_phrase(before[0], after[0])
        for before, after in pairwise(re.finditer(r"\S+", text))
        if _may_break(before[0], after[0])
    }


def _may_break(before: str, after: str) -> bool:
    is_title = re.fullmatch(ABBREVIATION, before) and before[0].isupper() and after[0].isupper()
    return not is_title and not (before[-1].isdecimal() and after.rstrip(".,?!") in _AFTER_NUMBER)


def _starts_phrase(before: str, after: str) -> bool:
    """A phrase starts with a small word, unless another leads into it, as in "of the"."""
    return after.lower().partition("'")[0] in _OPENERS and before.lower() not in _LEANERS
