"""English numerals, between words as they are spoken and values."""

from collections.abc import Sequence

UNITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
TEENS = ("ten", "eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen")
TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
SCALES = {"trillion": 10**12, "billion": 10**9, "million": 10**6, "thousand": 10**3}
MOST_DIGITS = 15  # of a number that the scales can name

_MULTIPLIERS = SCALES | {"hundred": 100}
_SMALL = {word: value for value, word in enumerate(UNITS + TEENS)}
_SMALL |= {word: 10 * tens for tens, word in enumerate(TENS, 2)}
_IRREGULAR_ORDINALS = {
    "one": "first", "two": "second", "three": "third", "five": "fifth", "eight": "eighth", "nine": "ninth",
    "twelve": "twelfth",
}  # fmt: skip

CARDINALS = frozenset({*_SMALL, *_MULTIPLIERS})
_ORDINAL_OF = {word: _IRREGULAR_ORDINALS.get(word, word.replace("ty", "tie") + "th") for word in CARDINALS}
ORDINALS = {ordinal: word for word, ordinal in _ORDINAL_OF.items() if word != "zero"}  # each with its cardinal
DECADES = {word[:-1] + "ies": word for word in TENS}


def spell(number: int) -> list[str]:
    """Return a whole number's words, without "and"."""
    for name, size in _MULTIPLIERS.items():
        if number >= size:
            count, rest = divmod(number, size)
            return [*spell(count), name, *(spell(rest) if rest else ())]
    if number < 20:
        return [(UNITS + TEENS)[number]]
    tens, units = divmod(number, 10)
    return [TENS[tens - 2], *(spell(units) if units else ())]


def is_said_in_hundreds(number: int) -> bool:
    return 1000 < number < 10_000 and number // 100 % 10 > 0


def spell_in_hundreds(number: int) -> list[str]:
    """1250 is twelve hundred fifty."""
    hundreds, rest = divmod(number, 100)
    return [*spell(hundreds), "hundred", *(spell(rest) if rest else ())]


def spell_in_pairs(number: int) -> list[str]:
    """Say a number as years and rooms are said: nineteen oh five, two fifteen."""
    hundreds, rest = divmod(number, 100)
    return [*spell(hundreds), *spell_pair(rest)] if rest else spell_in_hundreds(number)


def spell_pair(number: int) -> list[str]:
    """Say the last two digits of a year or a time."""
    return ["oh", *spell(number)] if number < 10 else spell(number)


def spell_digits(digits: str, zero: str = "zero") -> list[str]:
    return [UNITS[int(digit)] if int(digit) else zero for digit in digits if digit.isdecimal()]


def with_and(words: Sequence[str]) -> list[str]:
    """Say a number as the British do: two hundred and five, two thousand and five."""
    said = []
    for place, word in enumerate(words):
        before = words[place - 1] if place else ""
        ends_number = before in SCALES and not _MULTIPLIERS.keys() & words[place:]
        if word in _SMALL and (before == "hundred" or ends_number):
            said.append("and")
        said.append(word)
    return said


def as_ordinal(words: Sequence[str]) -> list[str]:
    return [*words[:-1], _ORDINAL_OF[words[-1]]]


def ordinal_suffix(number: int) -> str:
    return as_ordinal(spell(number))[-1][-2:]


def cardinal_value(words: Sequence[str]) -> int | None:
    """Return the number that the words name, if they are a way to say one number."""
    said = ["one" if word == "a" and not place else word for place, word in enumerate(words)]
    total = group = 0
    for word in said:
        if word in SCALES:
            total += group * SCALES[word]
            group = 0
        else:
            group = group * 100 if word == "hundred" else group + _SMALL.get(word, 0)
    value = total + group
    if len(str(value)) > MOST_DIGITS:
        return None
    ways = [spell(value), spell_in_hundreds(value)] if is_said_in_hundreds(value) else [spell(value)]
    return value if any(said in (way, with_and(way)) for way in ways) else None


def pairs_value(words: Sequence[str]) -> int | None:
    """Return the number that `spell_in_pairs` says in this way, unless it ends in "hundred"."""
    for cut in (1, 2):
        hundreds = cardinal_value(words[:cut])
        rest = cardinal_value([word for word in words[cut:] if word != "oh"])
        if hundreds and rest and max(hundreds, rest) < 100 and spell_in_pairs(100 * hundreds + rest) == list(words):
            return 100 * hundreds + rest
    return None


def digits_of(words: Sequence[str]) -> str:
    """Return the digits that the words name one by one, or nothing if one of them names none."""
    names = ["zero" if word == "oh" else word for word in words]
    return "".join(str(UNITS.index(name)) for name in names) if set(names) <= set(UNITS) else ""
