"""Writing the words of a grammar or a transcript just as the user wrote them."""

import re
from collections.abc import Sequence

from hmnet.text.terms import Term
from hmnet.text.writing import Group, Writing


class Verbatim(Writing):
    """Writes terms that hold the user's own text, with the spaces and punctuation that followed it."""

    def __init__(self, language: Writing) -> None:
        marks = rf"[\s{re.escape(language.commas + language.sentence_ends + language.enclosing_marks)}]+"
        self._edges = re.compile(f"^{marks}|{marks}$")

    def group(self, terms: Sequence[Term], pauses: Sequence[float] = ()) -> list[Group]:
        return [Group(self._bare(term.text), slice(number, number + 1)) for number, term in enumerate(terms)]

    def text_of(self, terms: Sequence[Term]) -> str:
        return "".join(term.text for term in terms).strip()

    def _bare(self, text: str) -> str:
        return self._edges.sub("", text) or text.strip()
