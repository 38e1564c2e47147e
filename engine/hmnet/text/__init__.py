"""How each human language is read and written. Nothing outside this package knows Japanese or English."""

import re

from hmnet.text.english.writing import English
from hmnet.text.japanese.writing import Japanese
from hmnet.text.writing import Writing

__all__ = ["Writing", "guess_language", "writing_code", "writing_for"]

_WRITINGS: dict[str, type[Writing]] = {"ja": Japanese, "en": English}


def writing_for(language: str, otherwise: Writing | None = None) -> Writing:
    """Return the conventions of a language, given its ISO 639 code. `otherwise` is for one that has none of its own."""
    return _WRITINGS[language]() if language in _WRITINGS else otherwise or Writing()


def writing_code(language: str, written_form: bool) -> str:
    """Return the language by whose conventions a model reads and writes.

    Conventions with capitals need a lexicon that was made for them. With any other, words stay as it spells them.
    """
    return language if written_form or not writing_for(language).has_capitals else "und"


def guess_language(text: str) -> str:
    """Return "ja" if the text has kana, and otherwise "und", which is written with spaces."""
    return "ja" if re.search("[ぁ-ヺ]", text) else "und"
