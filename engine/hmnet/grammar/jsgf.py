"""Grammars as users write them: JSGF, or one phrase on each line."""

import math
import re
from collections.abc import Callable, Sequence
from functools import cache
from itertools import count
from typing import Any

import lark

from hmnet.errors import InputError, LimitError
from hmnet.grammar.rules import START, Rule, Symbol, Tag

MAX_CHARACTERS = 500_000
MAX_NESTING = 50
_MAX_COST = 50  # of the lightest alternative
Words = Callable[[str], list[int]]  # numbers the words of a phrase

_SYNTAX = r"""
start: _HEADER? ["grammar" TOKEN ";"] (include | rule)*
include: "import" NAME ";"
rule: [PUBLIC] NAME "=" choice ";"
choice: option ("|" option)*
option: [WEIGHT] item+
?item: TOKEN | QUOTED | NAME | "(" choice ")" | "[" choice "]" -> optional
     | item "*" -> any_number | item "+" -> repeated | item TAG -> tagged
PUBLIC: "public"
_HEADER.2: /#JSGF[^;\n]*;/i
NAME: /<[^<>\s]+>/
WEIGHT: /\/\s*(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?f?\s*\//
QUOTED: /"(\\.|[^"\\\n])*"/
TAG: /\{(\\.|[^}\\])*\}/s
TOKEN: /[^\s;=|*+<>()\[\]{}\/"]+/
%ignore /\s+/
%ignore /\/\/[^\n]*/
%ignore /\/\*.*?\*\//s
"""
_LOOKS_LIKE_JSGF = re.compile(r"^[^\S\n]*#JSGF|^[^\S\n]*(public\s*)?<[^<>\s]+>\s*=", re.IGNORECASE | re.MULTILINE)


def is_phrase_list(text: str) -> bool:
    """Tell a list from JSGF, and refuse either if it is too long."""
    if len(text) > MAX_CHARACTERS:
        raise LimitError(f"the grammar has {len(text)} characters; the limit is {MAX_CHARACTERS}")
    return not _LOOKS_LIKE_JSGF.search(text.removeprefix("\ufeff"))


def parse_grammar(text: str, words: Words) -> list[Rule]:
    """Return rules in which START leads to each public rule, with that rule's name as the first tag."""
    text = text.removeprefix("\ufeff")
    if is_phrase_list(text):
        return _phrase_rules(text, words)
    try:
        grammar_name, *statements = _parser().parse(text).children
    except lark.UnexpectedInput as error:
        raise InputError(f"grammar, line {error.line}: unexpected {_unexpected(error, text)}") from None
    return _Translator(words, str(grammar_name or ""), statements).translate()


def spoken_text(text: str) -> str:
    """Return the words that a grammar allows, without its rule names, tags and comments."""
    phrases = []

    def note(phrase: str) -> list[int]:
        phrases.append(phrase)
        return [0]

    parse_grammar(text, note)
    return " ".join(phrases)


def _phrase_rules(text: str, words: Words) -> list[Rule]:
    rules = []
    for number, line in enumerate(text.splitlines(), 1):
        if phrase := line.strip():
            rules.append(Rule(START, (Tag(""), *_read(words, phrase, number))))
    return rules


def _unexpected(error: lark.UnexpectedInput, text: str) -> str:
    if getattr(error, "token", None) == "":
        return "end; is a ; missing?"
    rest_of_line, _, _ = text[error.pos_in_stream or 0 :].partition("\n")
    return repr(rest_of_line[:30])


@cache
def _parser() -> lark.Lark:
    return lark.Lark(_SYNTAX, parser="lalr")


def _read(words: Words, phrase: str, line: int | None) -> list[int]:
    try:
        return words(phrase)
    except InputError as error:
        raise InputError(f"grammar, line {line}: {error}") from None


class _Translator:
    """Turns JSGF's statements into plain rules. Each group, option and repetition gets a name of its own."""

    def __init__(self, words: Words, grammar_name: str, statements: list[Any]) -> None:
        self._words = words
        self._qualifiers = {grammar_name, grammar_name.rpartition(".")[2]} - {""}  # with its package, and without
        self._statements = statements
        self._defined = {"<NULL>", "<VOID>"}
        self._rules = [Rule("<NULL>", ())]
        self._group_numbers = count()

    def translate(self) -> list[Rule]:
        for statement in self._statements:
            self._declare(statement)
        for statement in self._statements:
            public, name, choice = statement.children
            self._choice(str(name), choice, depth=0)
            if public:
                self._rules.append(Rule(START, (Tag(name[1:-1]), str(name))))
        if not any(rule.name == START for rule in self._rules):
            raise InputError("the grammar has no public rule")
        return self._rules

    def _declare(self, statement: Any) -> None:
        if statement.data == "include":
            [name] = statement.children
            raise InputError(f"grammar, line {name.line}: imports are not followed; paste the rules in")
        _, name, _ = statement.children
        if name in self._defined:
            raise InputError(f"grammar, line {name.line}: {name} is defined twice")
        self._defined.add(str(name))

    def _resolve(self, reference: lark.Token) -> str:
        """A rule may be named alone, or after its grammar's name: <drink>, <order.drink> or <com.shop.order.drink>."""
        if reference in self._defined:
            return str(reference)
        qualifier, _, simple_name = reference[1:-1].rpartition(".")
        if qualifier in self._qualifiers and f"<{simple_name}>" in self._defined:
            return f"<{simple_name}>"
        raise InputError(f"grammar, line {reference.line}: {reference} is not defined")

    def _choice(self, name: str, choice: Any, depth: int) -> None:
        """Weights are relative: the likeliest option costs nothing, and one of weight 0 cannot be said."""
        weights = [_weight(option.children[0]) for option in choice.children]
        heaviest = max(weights)
        for option, weight in zip(choice.children, weights, strict=True):
            items: list[Symbol | Tag] = []
            for item in option.children[1:]:
                items += self._item(item, depth)
            if weight:
                cost = math.log(heaviest) - math.log(weight)
                self._rules.append(Rule(name, tuple(items), min(cost, _MAX_COST)))

    def _item(self, item: Any, depth: int) -> Sequence[Symbol | Tag]:
        if depth > MAX_NESTING:
            raise LimitError(f"the grammar is nested more than {MAX_NESTING} deep")
        if isinstance(item, lark.Token):
            if item.type == "NAME":
                return [self._resolve(item)]
            phrase = _unescape(item) if item.type == "QUOTED" else str(item)
            return _read(self._words, phrase, item.line)
        if item.data == "tagged":
            tagged, tag = item.children
            return [*self._item(tagged, depth + 1), Tag(_unescape(tag).strip())]
        return [self._group(item, depth + 1)]

    def _group(self, group: Any, depth: int) -> str:
        name = f"<group {next(self._group_numbers)}>"
        if group.data == "choice":
            self._choice(name, group, depth)
        elif group.data == "optional":
            self._choice(name, group.children[0], depth)
        else:
            once = tuple(self._item(group.children[0], depth))
            self._rules += [Rule(name, once), Rule(name, (name, *once))]  # left recursion parses in linear time
        if group.data in ("optional", "any_number"):
            self._rules.append(Rule(name, ()))
        return name


def _weight(token: lark.Token | None) -> float:
    if token is None:
        return 1
    weight = float(token[1:-1].strip().removesuffix("f"))
    if math.isinf(weight):
        raise InputError(f"grammar, line {token.line}: the weight is too large")
    return weight


def _unescape(token: str) -> str:
    return re.sub(r"\\(.)", r"\1", token[1:-1])
