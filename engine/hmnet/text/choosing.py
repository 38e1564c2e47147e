"""Telling from its script which language a text is in."""

import re
from collections.abc import Sequence

_JAPANESE_SCRIPT = re.compile("[ぁ-ヿ㐀-鿿ｦ-ﾟ]")
# Digits, letters and short acronyms are as usual in Japanese.
_ENGLISH_WORD = re.compile("[A-Za-z][a-z]|[A-Z]{5}")


def choose_language(text: str, languages: Sequence[str]) -> str:
    """Return one of `languages`: the first, unless the text is plainly in another."""
    if _JAPANESE_SCRIPT.search(text):
        return "ja" if "ja" in languages else languages[0]
    if _ENGLISH_WORD.search(text) and "en" in languages:
        return "en"
    return languages[0]
