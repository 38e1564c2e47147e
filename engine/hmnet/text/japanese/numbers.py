"""Finding the numbers among recognised terms, and writing each as one word.

A vocabulary may give a number as numerals, as whole words such as 三十分, or as homophones such as ゼロ and 点.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from hmnet.text.japanese import numerals
from hmnet.text.japanese.numerals import KANJI_DIGITS, MYRIADS, PLACES
from hmnet.text.japanese.quantities import split_quantity
from hmnet.text.terms import Term
from hmnet.text.writing import Group

_PAUSE_BETWEEN_NUMBERS = 0.35  # seconds; a shorter one is a breath within a number

_ZERO_WORDS = {"ゼロ", "ぜろ", "零", "れい", "レイ"}
_CIRCLE_WORDS = {"〇", "○", "まる", "マル", "丸"}  # zero only in a code: まる三年 is three whole years
_WORDS_WITH_POINT = {"零点": "〇.", "一点": "一."}
_NATIVE_DAY = re.compile("([二三四五六七八九十]|二十|二?十四)(日間?)")  # ふつか, はつか
_DENOMINATOR = re.compile("([一二三四五六七八九十百千]+)分")
_VAGUE_WORD = re.compile(f"[{PLACES}]?[数何幾][{PLACES}{MYRIADS}]*")
_BEFORE_NUMBERS = {"約", "第", "対", "分の", "マイナス"}
_AFTER_NUMBERS = {"から", "対"}
_IDIOMS = {"二度"}  # besides those that start with 一
_CODE_COUNTER = re.compile("号.?|番地?|番線|便|系統?|型|形|式")
_MEASURE = re.compile(
    "[%a-zA-Z°].*|[倍度秒割円年歳畳]|時間|.*(キロ|ミリ|センチ|メートル|グラム|リットル|パーセント|ドル|ポイント|インチ).*"
)


class _Part(NamedTuple):
    """What one term adds to a number."""

    numerals: str
    counter: str = ""  # within the same term; it ends the number
    starts_number: bool = False


_NO_TERM = Term("")


def may_join_number(terms: Sequence[Term], place: int) -> bool:
    """Tell whether terms that are yet to come may change how the term at this place is written."""
    term = terms[place]
    before = _at(terms, place - 1)
    if term.kind == "number" or term.text in {*_ZERO_WORDS, *_CIRCLE_WORDS, *_WORDS_WITH_POINT, "点"}:
        return True
    if term.text == "さん":
        return before.text in _CIRCLE_WORDS or before.text in _ZERO_WORDS
    if term.text == "の":
        return _is_denominator(before) or (before.text == "さん" and may_join_number(terms, place - 1))
    quantity = split_quantity(term)
    return _is_denominator(term) or (bool(quantity) and quantity[-1].kind == "number")


class NumberFinder:
    """Finds the numbers of one segment. `pauses` has the seconds before each term, or is empty."""

    def __init__(self, terms: Sequence[Term], pauses: Sequence[float]) -> None:
        self._terms = terms
        self._pauses = pauses

    def number_at(self, start: int) -> Group | None:
        """Return the number that starts with this term, if one does."""
        parts: list[_Part] = []
        while part := self._part_at(start + len(parts), parts):
            parts.append(part)
            if part.counter:
                break
        if not parts:
            return None
        stop = start + len(parts)
        kanji = "".join(part.numerals for part in parts)
        if self._is_vague(parts, start, stop) or self._is_part_of_word(parts, start, stop):
            return Group(kanji.replace(".", "点") + parts[-1].counter, slice(start, stop))
        digits = numerals.to_digits(kanji, self._use(start, stop, parts[-1].counter))
        return Group(digits + parts[-1].counter, slice(start, stop), is_number=True)

    def _part_at(self, place: int, earlier: list[_Part]) -> _Part | None:
        """Return what a term adds to the number that has the earlier parts, if it belongs to it."""
        if place >= len(self._terms):
            return None
        so_far = "".join(part.numerals for part in earlier)
        part = self._plain_part(place, so_far) or self._homophone_part(place, so_far)
        if not part or not earlier:
            return part
        touches_point = so_far.endswith(".") or part.numerals.startswith(".")
        if part.starts_number or (self._pauses_before(place) and not touches_point):
            return None
        return part

    def _plain_part(self, place: int, so_far: str) -> _Part | None:
        term = self._terms[place]
        if term.kind == "number":
            return _Part(term.text)
        if so_far == "十" and term.reading in ("イチガツ", "ニガツ"):
            return _Part(numerals.to_kanji(term.text[0]), "月")
        if term.text == "一日" and term.reading == "ツイタチ":
            return _Part("一", "日", starts_number=True)
        if _is_denominator(term) and self._text(place + 1) == "の" and self._is_numeral(place + 2):
            return _Part(term.text[:-1], "分")
        if term.text in _WORDS_WITH_POINT and self._has_decimals(place + 1, term.text == "零点"):
            return _Part(_WORDS_WITH_POINT[term.text])
        if quantity := split_quantity(term):
            kanji = "".join(each.text for each in quantity if each.kind == "number")
            if so_far or not self._is_idiom(place, kanji):
                return _Part(kanji, term.text.removeprefix(kanji))
        elif day := _NATIVE_DAY.fullmatch(term.text):
            may_continue = day[1] == "四" or so_far.endswith("百")  # 十四日 is said with よっか
            return _Part(day[1], day[2], starts_number=not may_continue)
        return None

    def _homophone_part(self, place: int, so_far: str) -> _Part | None:
        text = self._text(place)
        after_digit = so_far.endswith((*KANJI_DIGITS, "."))
        if text == "点" and so_far and "." not in so_far and self._has_decimals(place + 1, so_far == "〇"):
            return _Part(".")
        if text == "さん" and so_far == "〇" and self._starts_area_code(place):
            return _Part("三")
        if text in _ZERO_WORDS and (after_digit or self._continues_digits(place + 1)):
            return _Part("〇")
        if text in _CIRCLE_WORDS and (after_digit or self._starts_code(place + 1)):
            return _Part("〇")
        return None

    def _is_idiom(self, place: int, kanji: str) -> bool:
        """一番, 一杯 and 一日 are more often words than counts."""
        text = self._text(place)
        if text == "一日":
            return not self._text(place - 1).endswith("月")
        return kanji == "一" or kanji[0] in MYRIADS or text in _IDIOMS

    def _has_decimals(self, place: int, below_one: bool) -> bool:
        """Tell whether 点 before this place is a decimal point. In 三点一セット it counts items."""
        stop = place
        while self._is_digit(stop) and not self._pauses_before(stop):
            stop += 1
        following = _at(self._terms, stop)
        if stop == place or (stop == place + 1 and following.text in tuple(PLACES)):
            return False
        return below_one or following.kind != "counter" or _MEASURE.fullmatch(following.text) is not None

    def _continues_digits(self, place: int) -> bool:
        if self._text(place) in ("点", "."):
            return self._has_decimals(place + 1, below_one=True)
        return (self._is_digit(place) or self._starts_area_code(place)) and not self._pauses_before(place)

    def _starts_code(self, place: int) -> bool:
        """Tell whether the digits from this place on are those of a code."""
        stop = place
        while self._is_digit(stop):
            stop += 1
        following = _at(self._terms, stop)
        if stop == place:
            return self._starts_area_code(place)
        return following.kind not in ("number", "counter") or _CODE_COUNTER.fullmatch(following.text) is not None

    def _starts_area_code(self, place: int) -> bool:
        """A language model takes the three of 03 for the さん after a name."""
        digit_place = place + 2 if self._text(place + 1) == "の" else place + 1
        return self._text(place) == "さん" and self._is_numeral(digit_place)

    def _is_vague(self, parts: list[_Part], start: int, stop: int) -> bool:
        """数十人 and 十数人 have no spelling in digits."""
        if _VAGUE_WORD.fullmatch(self._text(start - 1)) and parts[0].numerals[0] in PLACES + MYRIADS:
            return True
        ends_in_place = parts[-1].numerals[-1] in PLACES and not parts[-1].counter
        return ends_in_place and self._text(stop).startswith(("数", "何")) and not self._pauses_before(stop)

    def _is_part_of_word(self, parts: list[_Part], start: int, stop: int) -> bool:
        """On its own, and with nothing to show that it counts, a numeral is more often that than a quantity."""
        if len(parts) > 1 or len(parts[0].numerals) > 1 or not self._is_numeral(start):
            return False
        before = self._text(start - 1)
        following = _at(self._terms, stop)
        is_whole_reply = len(self._terms) == 1
        is_counted = following.kind == "counter" or following.text in _AFTER_NUMBERS or before in _BEFORE_NUMBERS
        is_numerator = before == "の" and self._text(start - 2).endswith("分")
        is_beside_number = self._is_numeral(start - 1) or self._is_numeral(stop) or _NATIVE_DAY.match(following.text)
        return not (is_whole_reply or is_counted or is_numerator or is_beside_number)

    def _use(self, start: int, stop: int, own_counter: str) -> numerals.Use:
        following = _at(self._terms, stop)
        counter = own_counter or (following.text if following.kind == "counter" else "")
        if counter:
            return "code" if _CODE_COUNTER.fullmatch(counter) else "quantity"
        follows_group = self._text(start - 1) == "の" and self._is_numeral(start - 2)
        return "code" if follows_group else "unknown"

    def _text(self, place: int) -> str:
        return _at(self._terms, place).text

    def _is_numeral(self, place: int) -> bool:
        return _at(self._terms, place).kind == "number"

    def _is_digit(self, place: int) -> bool:
        text = self._text(place)
        return (self._is_numeral(place) and text in KANJI_DIGITS) or text in _ZERO_WORDS or text in _CIRCLE_WORDS

    def _pauses_before(self, place: int) -> bool:
        return place < len(self._pauses) and self._pauses[place] >= _PAUSE_BETWEEN_NUMBERS


def _at(terms: Sequence[Term], place: int) -> Term:
    return terms[place] if 0 <= place < len(terms) else _NO_TERM


def _is_denominator(term: Term) -> bool:
    return term.reading.endswith("ブン") and _DENOMINATOR.fullmatch(term.text) is not None
