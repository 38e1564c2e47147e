"""Finding the numbers among recognised terms, and writing them in digits.

A run of numerals that is no one number, such as "three fifty" with nothing to say what it counts, stays in words.
"""

from collections.abc import Sequence
from typing import NamedTuple

from hmnet.text.english import numerals
from hmnet.text.english.numerals import CARDINALS, DECADES, ORDINALS, SCALES, cardinal_value, digits_of
from hmnet.text.english.words import CURRENCIES, MONTHS, NUMBER_WORDS
from hmnet.text.terms import Term
from hmnet.text.writing import Group

_BREAKING_PAUSE = 0.35  # seconds
_LONGEST_NUMBER = 32  # words
_LEAST_IN_DIGITS = 10  # of a count; smaller ones are written in words
_LEAST_DIGITS = 3  # said one by one
_PHONE_GROUPS = {7: (3, 4), 10: (3, 3, 4), 11: (1, 3, 3, 4)}
_YEARS = range(1300, 2100)  # lower ones sound like times of day

_LINKS = frozenset({"and", "point", "oh"})
_SIGNS = {word: sign for sign in "$€¥" for word in CURRENCIES[sign][:2]}  # pounds may be a weight
_MERIDIEMS = ("AM", "PM")
_SUFFIXES = frozenset({*_SIGNS, *_MERIDIEMS, *DECADES, "cent", "cents", "percent", "o'clock"})
_BEFORE_TIME = frozenset({"at", "by", "until", "till", "before", "after", "since"})
_BEFORE_CODE = frozenset({"room", "flight", "number", "route", "page", "gate", "extension", "suite", "highway", "code"})
_BEFORE_NAME = _BEFORE_CODE | {"chapter", "platform", "version", "figure", "section", "track", "terminal"}
_COUNTED = frozenset({*_SIGNS, "percent", "people", "feet", "men", "women", "children"})
_PLURAL_LOOKALIKES = ("was", "is", "as", "has", "this", "his", "its", "it's", "there's", "that's", "perhaps", "thus")


class _Number(NamedTuple):
    """A number as it is written, and where its terms end."""

    text: str
    stop: int


def unsettled(terms: Sequence[Term]) -> int:
    """Return how many of the last terms may yet become part of a number."""
    start = len(terms)
    while start and (terms[start - 1].kind == "number" or terms[start - 1].text in _LINKS | _SUFFIXES | {"a"}):
        start -= 1
    while start < len(terms) and terms[start].kind != "number" and terms[start].text not in ("a", "oh"):
        start += 1
    return len(terms) - start


class NumberFinder:
    """Looks at most one word beyond a number and its unit."""

    def __init__(self, terms: Sequence[Term], pauses: Sequence[float]) -> None:
        # A numeral that the user added as a word of their own is not of the kind "number", and stays as it is.
        self._words = [term.text if term.kind == "number" or term.text not in NUMBER_WORDS else "" for term in terms]
        self._breaks = {place for place, pause in enumerate(pauses) if pause >= _BREAKING_PAUSE}

    def number_at(self, start: int) -> Group | None:
        word = self._word(start)
        if word not in NUMBER_WORDS and word not in ("a", "oh"):
            return None
        found = self._digit_string(start)
        if not found and word != "oh" and not self._is_inside_run(start):
            ends = range(self._longest_stop(start), start, -1)
            found = next(filter(None, (self._number(start, stop) for stop in ends if self._may_end(stop))), None)
        return Group(found.text, slice(start, found.stop), is_number=True) if found else None

    def _word(self, place: int) -> str:
        return self._words[place] if 0 <= place < len(self._words) else ""

    def _joined_word(self, place: int) -> str:
        """Return a word, unless a pause sets it off from the one before."""
        return "" if place in self._breaks else self._word(place)

    def _is_inside_run(self, start: int) -> bool:
        """Tell whether earlier numerals, which stayed in words, lead up to this one."""
        if start in self._breaks or self._word(start) == "a":
            return False
        before = self._word(start - 1)
        if before == "point":  # as in "point five"
            return True
        is_linked = before == "oh" or (before == "and" and self._word(start - 2) in ("hundred", *SCALES))
        is_new = is_linked and not {"hundred", *SCALES}.isdisjoint(self._words[start : start + 3])
        return (self._word(start - 2) if is_linked and not is_new else before) in CARDINALS

    def _longest_stop(self, start: int) -> int:
        stop = start + 1
        while stop - start < _LONGEST_NUMBER and self._word(stop - 1) not in ORDINALS:
            word = self._joined_word(stop)
            if word not in NUMBER_WORDS and word not in _LINKS and word not in DECADES:
                break
            stop += 1
        return stop

    def _may_end(self, stop: int) -> bool:
        following = self._joined_word(stop)
        if following in ("point", "oh"):
            following = self._joined_word(stop + 1)
        return self._word(stop - 1) in ORDINALS or (following not in NUMBER_WORDS and following not in DECADES)

    def _digit_string(self, start: int) -> _Number | None:
        """People pause within a phone number, so pauses do not end one."""
        stop = start
        while digits_of([self._word(stop)]):
            stop += 1
        digits = digits_of(self._words[start:stop])
        is_code = self._word(start - 1).lower() in _BEFORE_CODE
        if len(digits) < _LEAST_DIGITS or self._is_inside_run(start) or not self._may_end(stop):
            return None
        if (
            not is_code
            and (
                "123456789".startswith(digits)  # counting
                or set(self._words[start:stop]) == {"oh"}
                or len(set(digits)) == 1 < len(digits) < 4  # stammering
                or self._time(start, stop)
                or self._word(stop) in _COUNTED
            )
        ):
            return None
        sizes = _PHONE_GROUPS.get(len(digits), ())
        if not sizes or digits[0] == "0" or (sizes[0] == 1 and digits[0] != "1"):
            return _Number(digits, stop)
        return _Number("-".join(digits[sum(sizes[:n]) : sum(sizes[: n + 1])] for n in range(len(sizes))), stop)

    def _number(self, start: int, stop: int) -> _Number | None:
        last = self._word(stop - 1)
        if last in ORDINALS:
            return self._ordinal(start, stop)
        if last in DECADES:
            year = numerals.pairs_value([*self._words[start : stop - 1], DECADES[last]])
            return _Number(f"{year}s", stop) if year in _YEARS else None
        return self._time(start, stop) or self._quantity(start, stop) or self._year_or_code(start, stop)

    def _ordinal(self, start: int, stop: int) -> _Number | None:
        words = [*self._words[start : stop - 1], ORDINALS[self._word(stop - 1)]]
        value = cardinal_value(words)
        may_be_fraction = words[0] in ("a", "one") and len(words) <= 2
        is_date = self._word(start - 1) in MONTHS
        if not value or not (is_date or (value >= _LEAST_IN_DIGITS and not may_be_fraction)):
            return None
        if self._word(start - 1) == "a" and len(words) == 1:  # a tenth
            return None
        if words[-1] == "two" and not is_date and self._word(stop) != "of":  # a twenty second delay
            return None
        return _Number(f"{value:,}{numerals.ordinal_suffix(value)}", stop)

    def _time(self, start: int, stop: int) -> _Number | None:
        words = self._words[start:stop]
        hour, minute = divmod(numerals.pairs_value(words) or 100 * (cardinal_value(words) or 0), 100)
        following = self._word(stop)
        if not 1 <= hour <= 12 or minute >= 60 or words[0] == "a":
            return None
        clock = f"{hour}:{minute:02}" if minute else str(hour)
        if following in _MERIDIEMS or (following == "o'clock" and not minute):
            return _Number(clock, stop)
        is_time = minute and self._word(start - 1) in _BEFORE_TIME and not self._is_counted(stop)
        return _Number(clock, stop) if is_time else None

    def _quantity(self, start: int, stop: int) -> _Number | None:
        words = self._words[start:stop]
        text = _figures(words)
        if not text or (words[0] == "a" and len(words) <= 2) or self._is_rough(start, stop):
            return None
        unit = self._joined_word(stop)
        if unit == "percent":
            return _Number(f"{text}%", stop + 1)
        if unit in _SIGNS and unit == CURRENCIES[_SIGNS[unit]][0 if text == "1" else 1]:
            return self._money(_SIGNS[unit] + text, stop + 1)
        before = self._word(start - 1)
        is_name = before.lower() in _BEFORE_NAME and words != ["one"]
        if text.isdecimal() and int(text) < _LEAST_IN_DIGITS and not is_name:
            return None
        is_year = words[:2] == ["two", "thousand"] and len(text) == 5 and text[2] == "0" and len(words) > 2
        is_bare = len(text) == 5 and (is_name or (is_year and not self._is_counted(stop)))
        return _Number(text.replace(",", "") if is_bare else text, stop)

    def _is_rough(self, start: int, stop: int) -> bool:
        """In "two or three hundred" the last word belongs to both numbers."""
        if self._word(start - 1) not in ("or", "to") or self._word(start - 2) not in numerals.UNITS:
            return False
        return stop - start == 2 and self._word(stop - 1) in ("hundred", *SCALES)

    def _money(self, text: str, stop: int) -> _Number:
        """Add any cents."""
        first = stop + 1 if self._word(stop) == "and" else stop
        for last in (first + 1, first + 2):
            cents = cardinal_value(self._words[first:last])
            is_whole = text[1:].replace(",", "").isdecimal() and text[0] != "¥"
            if is_whole and cents and cents < 100 and self._word(last) == ("cent" if cents == 1 else "cents"):
                return _Number(f"{text}.{cents:02}", last + 1)
        return _Number(text, stop)

    def _year_or_code(self, start: int, stop: int) -> _Number | None:
        value = numerals.pairs_value(self._words[start:stop])
        if value is None or self._word(start) == "a":
            return None
        is_code = self._word(start - 1).lower() in _BEFORE_CODE
        return _Number(str(value), stop) if is_code or (value in _YEARS and not self._is_counted(stop)) else None

    def _is_counted(self, place: int) -> bool:
        """Tell whether a word makes a count of the numerals before it, as in "fifteen twenty minutes"."""
        word = self._joined_word(place)
        return word in _COUNTED or (word.islower() and word.endswith("s") and word not in _PLURAL_LOOKALIKES)


def _figures(words: Sequence[str]) -> str:
    """Write a whole number or a decimal, in which a last "million" or more stays a word. Anything else gives ""."""
    if "point" not in words:
        value = cardinal_value(words)
        if value is None:
            return ""
        scale = SCALES.get(words[-1], 1)
        return f"{value // scale} {words[-1]}" if scale >= 10**6 and value < 1000 * scale else f"{value:,}"
    point = words.index("point")
    scale_word = words[-1] if words[-1] in SCALES else ""
    whole = cardinal_value(words[:point])
    decimals = digits_of(words[point + 1 : -1 if scale_word else None])
    return f"{whole:,}.{decimals} {scale_word}".strip() if whole is not None and decimals else ""
