"""How each human language is read and written. Nothing outside this package knows Japanese."""

import re

from hmnet.text.japanese.writing import Japanese
from hmnet.text.writing import Writing

__all__ = ["Writing", "guess_language", "writing_for"]


def writing_for(language: str) -> Writing:
    """Return the conventions of a language, given its ISO 639 code."""
    return Japanese() if language == "ja" else Writing()


def guess_language(text: str) -> str:
    """Return "ja" if the text has kana, and otherwise "und", which is written with spaces."""
    return "ja" if re.search("[ぁ-ヺ]", text) else "und"
