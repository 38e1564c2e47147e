"""Reading aloud what is written in digits. Each function gives the ways to say a match, the usual one first."""

import re
from collections.abc import Callable

from hmnet.text.english import numerals
from hmnet.text.english.numerals import spell, spell_digits
from hmnet.text.english.words import CURRENCIES, MONTHS

Ways = list[list[str]]

_WHOLE = r"(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)"
_NUMBER = rf"(?:{_WHOLE}(?:\.\d+)*|(?<![\w.])\.\d+)"
_END = r"(?![^\W_])"
_MERIDIEM = re.compile(rf"(?i) ?[ap]\.?m{_END}")
_AFTER_MONTH = re.compile(rf"\b(?:{'|'.join(f'{month[:3]}(?:{month[3:]}|t?[.]?)' for month in MONTHS)}) \Z")
_LONGEST_MONTH = 11  # characters, with the space
_SCALE_LETTERS = {"k": "thousand", "m": "million", "b": "billion", "bn": "billion"}
_FRACTIONS = {2: ("half", "halves"), 4: ("quarter", "quarters")}
_UNITS = {
    "%": "percent percent", "°": "degree degrees", "km": "kilometer kilometers", "cm": "centimeter centimeters",
    "mm": "millimeter millimeters", "kg": "kilogram kilograms", "mg": "milligram milligrams",
    "ml": "milliliter milliliters", "lb": "pound pounds", "lbs": "pound pounds", "oz": "ounce ounces",
    "ft": "foot feet", "min": "minute minutes", "Hz": "hertz hertz", "kHz": "kilohertz kilohertz",
    "MB": "megabyte megabytes", "GB": "gigabyte gigabytes", "TB": "terabyte terabytes",
}  # fmt: skip


def _one_by_one(match: re.Match[str]) -> Ways:
    return [spell_digits(match[0]), spell_digits(match[0], "oh")]


def _date(match: re.Match[str]) -> Ways:
    year, month, day = map(int, match[0].split("-"))
    return [[MONTHS[month - 1], *numerals.as_ordinal(spell(day)), *way] for way in _whole(str(year))]


def _time(match: re.Match[str]) -> Ways:
    hour, minute = map(int, match[0].split(":"))
    if minute:
        return [[*spell(hour), *numerals.spell_pair(minute)]]
    on_the_hour = [*spell(hour), "o'clock" if hour <= 12 else "hundred"]
    return [spell(hour), on_the_hour] if _MERIDIEM.match(match.string, match.end()) else [on_the_hour, spell(hour)]


def _money(match: re.Match[str]) -> Ways:
    currency = CURRENCIES[match[0][0]]
    amount = match["amount"]
    if scale := (match["scale"] or "").strip().lower():
        return [[*way, _SCALE_LETTERS.get(scale, scale), currency.many] for way in _quantity(amount)]
    whole, _, decimals = amount.partition(".")
    if len(decimals) != 2 or not decimals.isdecimal():
        return [[*way, currency.one if amount == "1" else currency.many] for way in _quantity(amount)]
    counts = _quantity(whole or "0")
    units = [[*count, currency.one if whole == "1" else currency.many] for count in counts]
    if not int(decimals):
        return units
    cents = [*spell(int(decimals)), currency.one_cent if int(decimals) == 1 else currency.cents]
    if counts[0] == ["zero"]:
        return [cents]
    briefly = [[*units[0], *cents[:-1]], [*counts[0], *numerals.spell_pair(int(decimals))]]
    return [*([*unit, "and", *cents] for unit in units), *briefly, [*units[0], *cents]]


def _ordinal(match: re.Match[str]) -> Ways:
    return [numerals.as_ordinal(way) for way in _quantity(match[0][:-2])[:2] if way[-1] != "oh"]


def _decade(match: re.Match[str]) -> Ways:
    *words, last = _whole(match[0].rstrip("'’s"))[0]
    return [[*words, last[:-1] + "ies" if last.endswith("y") else last + "s"]]


def _fraction(match: re.Match[str]) -> Ways:
    count, parts = map(int, match[0].split("/"))
    if count >= parts:
        return [[*spell(count), *spell(parts)]]
    [ordinal] = numerals.as_ordinal(spell(parts))
    one, many = _FRACTIONS.get(parts, (ordinal, ordinal + "s"))
    ways = [["one", one], ["a", one]] if count == 1 else [[*spell(count), many]]
    follows_whole = re.search(r"\d \Z", match.string[max(match.start() - 2, 0) : match.start()])
    return [["and", *way] for way in reversed(ways)] if follows_whole else ways


def _number(match: re.Match[str]) -> Ways:
    number = match["number"]
    sign = ["minus"] if match["minus"] else []
    if unit := match["unit"]:
        one, many = _UNITS[unit].split()
        return [[*sign, *way, one if number == "1" else many] for way in _quantity(number)]
    if sign or not number.isdecimal():
        return [[*sign, *way] for way in _quantity(number)]
    ways = _whole(number)
    before = match.string[max(match.start() - _LONGEST_MONTH, 0) : match.start()]
    if len(number) <= 2 and 1 <= int(number) <= 31 and _AFTER_MONTH.search(before):
        day = numerals.as_ordinal(spell(int(number)))
        return [day, ["the", *day], *ways]
    return ways


def _whole(digits: str) -> Ways:
    """Digits alone may also be a year or a code."""
    ways = _quantity(digits)
    if not 3 <= len(digits) <= numerals.MOST_DIGITS or not int(digits[0]):
        return ways
    number = int(digits)
    ways += [spell_digits(digits), spell_digits(digits, "oh")]
    if len(digits) > 4 or number % 1000 == 0:
        return ways
    is_year = 1100 <= number < 2000 or 2010 <= number < 2100
    ways.insert(0 if is_year else 2, numerals.spell_in_pairs(number))
    return ways


def _quantity(number: str) -> Ways:
    whole, *decimals = number.replace(",", "").split(".")
    if len(whole) > numerals.MOST_DIGITS or (len(whole) > 1 and not int(whole[0])):
        counts = [spell_digits(whole), spell_digits(whole, "oh")]
    else:
        counts = _cardinal(int(whole)) if whole else [[]]
    if not decimals:
        return counts
    if counts == [["zero"]]:
        counts.append([])
    tails = [
        [word for digits in decimals for word in ("point", *spell_digits(digits, zero))] for zero in ("zero", "oh")
    ]
    return [count + tail for count in counts for tail in tails]


def _cardinal(number: int) -> Ways:
    words = spell(number)
    if number < 100:
        return [words]
    ways = [words, numerals.with_and(words)]
    if words[0] == "one":
        ways.append(["a", *ways[1][1:]])
    if numerals.is_said_in_hundreds(number):
        in_hundreds = numerals.spell_in_hundreds(number)
        ways += [in_hundreds, numerals.with_and(in_hundreds)]
    return ways


_FORMS: dict[str, tuple[str, Callable[[re.Match[str]], Ways]]] = {
    "date": (r"[12]\d{3}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|3[01])(?!\d)", _date),
    "phone": (r"(?:(?:1-)?(?:\(\d{3}\) ?|\d{3}-)?\d{3}-\d{4}|0\d+-\d+-\d+)(?!\d)", _one_by_one),
    "time": (r"(?:[01]?\d|2[0-4]):[0-5]\d(?!\d)", _time),
    "money": (
        rf"[{''.join(CURRENCIES)}] ?(?P<amount>{_NUMBER})"
        rf"(?P<scale>(?ai:\ (?:{'|'.join(numerals.SCALES)})|{'|'.join(_SCALE_LETTERS)}){_END})?",
        _money,
    ),
    "ordinal": (rf"{_WHOLE}(?i:st|nd|rd|th){_END}", _ordinal),
    "decade": (rf"(?:[12]\d)?\d0['’]?s{_END}", _decade),
    "fraction": (r"(?<!/)[1-9]/(?:10|[2-9])(?![\d/])", _fraction),
    "plain": (
        rf"(?P<minus>(?<![^\s(])[-−])?(?P<number>{_NUMBER})(?: ?(?P<unit>[%°]|(?:{'|'.join(_UNITS)}){_END}))?",
        _number,
    ),
}
PATTERN = "|".join(f"(?P<{name}>{pattern})" for name, (pattern, _) in _FORMS.items())


def ways_to_say(match: re.Match[str]) -> Ways:
    """`match` is of an expression that holds PATTERN."""
    _, say = _FORMS[str(match.lastgroup)]
    return [list(way) for way in dict.fromkeys(map(tuple, say(match)))]
