"""Where a line of Japanese may break. A phrase (bunsetsu) is a content word with the particles and endings after it."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from hmnet.text.japanese.reading import dictionary

# Sudachi limits its input, so long text goes in by the sentence.
_SENTENCE = re.compile(r"(?s).{1,2000}?(?:[。？！]+|$)|.{1,2000}")
_NEVER_FIRST = re.compile(r"[\sぁぃぅぇぉっゃゅょゎんァィゥェォッャュョヮンー〜～々ゝゞ\u3099\u309a]")
_DEPENDENT = ("助詞", "助動詞", "接尾辞")
_SYMBOLS = ("補助記号", "空白")
_NOUNS = ("名詞", "接尾辞")
_INFLECTED = ("動詞", "形容詞")
_MOSTLY_AUXILIARY = ("ござ", "ない", "なかっ", "なく", "くださ")


class _Morpheme(NamedTuple):
    """One of Sudachi's words."""

    start: int  # in characters
    text: str
    part: str  # of speech
    details: tuple[str, ...]  # the finer classes of its part of speech


def line_breaks(text: str) -> dict[int, bool]:
    """Return the offsets at which a line may start, and for each whether a phrase starts there."""
    return {
        after.start: _starts_phrase(before, after)
        for before, after in pairwise(_morphemes(text))
        if _may_break(before, after)
    }


def _morphemes(text: str) -> Iterator[_Morpheme]:
    tokenizer = dictionary().tokenizer()  # threads cannot share one
    for sentence in _SENTENCE.finditer(text):
        for word in tokenizer.tokenize(sentence[0]):
            part, *details = word.part_of_speech()
            if word.surface():
                yield _Morpheme(sentence.start() + word.begin(), word.surface(), part, tuple(details))


def _may_break(before: _Morpheme, after: _Morpheme) -> bool:
    if before.part == "接頭辞" or "括弧開" in before.details:
        return False
    if after.part in _DEPENDENT or "助動詞語幹" in after.details or _NEVER_FIRST.match(after.text):
        return False
    if after.part in _SYMBOLS:
        return "括弧開" in after.details
    return "数詞" not in before.details  # a number keeps its counter


def _starts_phrase(before: _Morpheme, after: _Morpheme) -> bool:
    if before.part in _SYMBOLS:
        return True
    if after.part in _INFLECTED and "非自立可能" in after.details:  # 予約 + する, 見て + いる, では + ない
        if after.text.startswith(_MOSTLY_AUXILIARY):
            return False
        return before.part not in (*_NOUNS, *_INFLECTED, "助動詞") and before.text not in ("て", "で")
    if after.part == "名詞" and before.part in _NOUNS:  # a compound, unless the first is a word such as 今日
        return "副詞可能" in before.details
    return True
