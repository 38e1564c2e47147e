"""Grammars as users write them: JSGF, or one phrase on each line."""

import math
import re
from collections.abc import Callable
from functools import cache
from typing import Any

import lark

from hmnet.errors import InputError, LimitError
from hmnet.grammar.rules import START, Rule, Symbol, Tag

MAX_CHARACTERS = 500_000
MAX_NESTING = 50
Words = Callable[[str], list[int]]  # numbers the words of a phrase

_SYNTAX = r"""
start: HEADER? ("grammar" TOKEN ";")? (include | rule)*
include: "import" NAME ";"
rule: [PUBLIC] NAME "=" choice ";"
choice: option ("|" option)*
option: [WEIGHT] item+
?item: TOKEN | QUOTED | NAME | "(" choice ")" | "[" choice "]" -> optional
     | item "*" -> any_number | item "+" -> repeated | item TAG -> tagged
PUBLIC: "public"
HEADER.2: /#JSGF[^;\n]*;/i
NAME: /<[^<>\s]+>/
WEIGHT: /\/\s*(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?f?\s*\//
QUOTED: /"(\\.|[^"\\\n])*"/
TAG: /\{(\\.|[^}\\])*\}/s
TOKEN: /[^\s;=|*+<>()\[\]{}\/"]+/
%ignore /\s+/
%ignore /\/\/[^\n]*/
%ignore /\/\*.*?\*\//s
"""
_LOOKS_LIKE_JSGF = re.compile(r"^\s*#JSGF|^\s*(public\s*)?<[^<>\s]+>\s*=", re.IGNORECASE | re.MULTILINE)


def parse_grammar(text: str, words: Words) -> list[Rule]:
    """Return rules in which START leads to each public rule, with that rule's name as the first tag."""
    if len(text) > MAX_CHARACTERS:
        raise LimitError(f"the grammar has {len(text)} characters; the limit is {MAX_CHARACTERS}")
    text = text.removeprefix("\ufeff")
    if not _LOOKS_LIKE_JSGF.search(text):
        lines = enumerate(text.splitlines(), 1)
        return [Rule(START, (Tag(""), *_read(words, line.strip(), number))) for number, line in lines if line.strip()]
    try:
        tree = _parser().parse(text)
    except lark.UnexpectedInput as error:
        found = text[error.pos_in_stream or 0 :].partition("\n")[0][:30]
        ended = getattr(error, "token", None) == ""
        raise InputError(
            f"grammar, line {error.line}: unexpected {'end; is a ; missing?' if ended else repr(found)}"
        ) from None
    return _Translator(words).translate(tree)


@cache
def _parser() -> lark.Lark:
    return lark.Lark(_SYNTAX, parser="lalr")


def _read(words: Words, phrase: str, line: int | None) -> list[int]:
    try:
        return words(phrase)
    except InputError as error:
        raise InputError(f"grammar, line {line}: {error}") from None


class _Translator:
    def __init__(self, words: Words) -> None:
        self._words, self._rules = words, [Rule("<NULL>", ())]
        self._defined, self._references, self._groups = {"<NULL>", "<VOID>"}, list[lark.Token](), 0

    def translate(self, tree: Any) -> list[Rule]:
        for statement in (child for child in tree.children if not isinstance(child, lark.Token)):
            if statement.data == "include":
                raise InputError(
                    f"grammar, line {statement.children[0].line}: imports are not followed; paste the rules in"
                )
            public, name, choice = statement.children
            if name in self._defined:
                raise InputError(f"grammar, line {name.line}: {name} is defined twice")
            self._defined.add(name)
            self._choice(str(name), choice, 0)
            if public:
                self._rules.append(Rule(START, (Tag(name[1:-1]), str(name))))
        for name in self._references:
            if name not in self._defined:
                raise InputError(f"grammar, line {name.line}: {name} is not defined")
        if not any(rule.name == START for rule in self._rules):
            raise InputError("the grammar has no public rule")
        return self._rules

    def _choice(self, name: str, choice: Any, depth: int) -> None:
        """Weights are relative: the likeliest option costs nothing, and one of weight 0 cannot be said."""
        weights = [float((option.children[0] or "1").strip("/f \t\r\n")) for option in choice.children]
        heaviest = max(weights)
        for option, weight in zip(choice.children, weights, strict=True):
            items = tuple(symbol for item in option.children[1:] for symbol in self._item(item, depth))
            if weight:
                self._rules.append(Rule(name, items, min(math.log(heaviest) - math.log(weight), 50)))

    def _item(self, item: Any, depth: int) -> list[Symbol | Tag]:
        if depth > MAX_NESTING:
            raise LimitError(f"the grammar is nested more than {MAX_NESTING} deep")
        if isinstance(item, lark.Token):
            if item.type == "NAME":
                self._references.append(item)
                return [str(item)]
            return [*_read(self._words, _unescape(item) if item.type == "QUOTED" else str(item), item.line)]
        if item.data == "tagged":
            return [*self._item(item.children[0], depth + 1), Tag(_unescape(item.children[1]).strip())]
        self._groups += 1
        name = f"<group {self._groups}>"
        if item.data in ("choice", "optional"):
            self._choice(name, item if item.data == "choice" else item.children[0], depth + 1)
        else:
            once = tuple(self._item(item.children[0], depth + 1))
            self._rules += [Rule(name, once), Rule(name, (name, *once))]  # left recursion keeps LR stacks shallow
        if item.data in ("optional", "any_number"):
            self._rules.append(Rule(name, ()))
        return [name]


def _unescape(token: str) -> str:
    return re.sub(r"\\(.)", r"\1", token[1:-1])
