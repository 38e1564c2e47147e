"""Words that are numerals with a counter, such as 三十分, which dictionaries and vocabularies list whole."""

import re

from hmnet.text.terms import Term

# Readings as they sound, with ー for a long vowel.
_NUMERAL_READINGS = {
    "一": "イチ|イッ", "二": "ニ", "三": "サン", "四": "ヨン|ヨ|シ", "五": "ゴ", "六": "ロク|ロッ", "七": "ナナ|シチ",
    "八": "ハチ|ハッ", "九": "キュー|ク", "十": "ジュー|ジュッ|ジッ", "百": "[ヒビピ]ャ[クッ]", "千": "[セゼ]ン",
    "万": "マン", "億": "オク", "兆": "チョー",
}  # fmt: skip
_COUNTER_READINGS = {
    "円": "エン", "人": "ニン", "名": "メー", "分": "[フプ]ン", "時": "ジ", "日": "ニチ", "年": "ネン",
    "回": "カイ", "階": "[カガ]イ", "番": "バン", "個": "コ", "本": "[ホボポ]ン", "枚": "マイ", "杯": "[ハバパ]イ",
    "件": "ケン", "軒": "[ケゲ]ン", "泊": "[ハパ]ク", "度": "ド", "倍": "バイ", "位": "イ", "代": "ダイ", "点": "テン",
    "歳": "サイ", "部": "ブ", "歩": "[ホポ]", "種": "シュ", "周": "シュー", "級": "キュー", "日間": "ニチカン",
}  # fmt: skip
_QUANTITY = re.compile(f"([{''.join(_NUMERAL_READINGS)}]+)({'|'.join(_COUNTER_READINGS)})?")
_LONG_VOWEL = re.compile("(?<=[ュョ])ウ|(?<=メ)イ")


def split_quantity(term: Term) -> list[Term]:
    """Return a term for each numeral and for the counter. Other words, such as 十分 ジュウブン, give none."""
    found = _QUANTITY.fullmatch(term.text)
    if not found:
        return []
    numerals, counter = found.groups()
    patterns = [_NUMERAL_READINGS[numeral] for numeral in numerals]
    if counter:
        patterns.append(_COUNTER_READINGS[counter])
    sound = _LONG_VOWEL.sub("ー", term.reading)
    readings = re.fullmatch("".join(f"({pattern})" for pattern in patterns), sound)
    if not readings:
        return []
    parts = [Term(numeral, reading, "number") for numeral, reading in zip(numerals, readings.groups(), strict=False)]
    if counter:
        parts.append(Term(counter, readings.groups()[-1], "counter"))
    return parts
