"""Letter-to-sound rules with optional variants, for a language that is spelled much as it sounds."""

import re
from collections.abc import Iterator
from itertools import islice, product
from typing import NamedTuple

from hmnet.errors import InputError
from hmnet.text.terms import PAUSE, Phones

_MAX_VARIANTS, _MAX_CONTEXT = 16, 4
_EDGE = "#"
_CLASS = re.compile(r"(<\w+>)\s*=(.+)")
_RULE = re.compile(r"(\S+?)\s*(?:->|→)([^/]*)(?:/([^_]*)_([^_]*))?")


class _Rule(NamedTuple):
    letters: str
    sounds: list[Phones]
    before: re.Pattern[str]
    after: re.Pattern[str]

    def fits(self, word: str, place: int) -> bool:
        end = place + len(self.letters)
        return bool(
            word[place:end] == self.letters and self.before.search(word, 0, place) and self.after.match(word, end)
        )


class Rules:
    """At each place the longest rule that fits applies, and of those the first. Other letters are their own phones."""

    def __init__(self, text: str = "", name: str = "the rules") -> None:
        self.text, self._classes, rules, problems = text, dict[str, str](), [], []
        for number, line in enumerate(map(str.strip, text.splitlines()), 1):
            try:
                if found := _CLASS.fullmatch(line):
                    self._classes[found[1]] = f"(?:{'|'.join(map(re.escape, found[2].casefold().split()))})"
                elif line and not line.startswith("#"):
                    rules.append(self._rule(line))
            except InputError as error:
                problems.append(f"{name}, line {number}: {error}")
        if problems:
            raise InputError("\n".join(problems))
        self._by_letter: dict[str, list[_Rule]] = {}
        for rule in sorted(rules, key=lambda rule: -len(rule.letters)):
            self._by_letter.setdefault(rule.letters[0], []).append(rule)

    def pronounce(self, word: str) -> list[Phones]:
        """Return the ways to say a word, the usual one first."""
        choices = islice(product(*self._sounds(f"{_EDGE}{word.casefold()}{_EDGE}")), _MAX_VARIANTS)
        variants = dict.fromkeys(tuple(phone for sound in choice for phone in sound) for choice in choices)
        return [phones for phones in variants if phones]

    def _sounds(self, word: str) -> Iterator[list[Phones]]:
        place = 1
        while place < len(word) - 1:
            rule = next((rule for rule in self._by_letter.get(word[place], ()) if rule.fits(word, place)), None)
            yield rule.sounds if rule else [(word[place],) * word[place].isalnum()]
            place += len(rule.letters) if rule else 1

    def _rule(self, line: str) -> _Rule:
        if not (found := _RULE.fullmatch(line)):
            raise InputError("expected `letters -> phones | other phones / before _ after`, or `<class> = letters`")
        sounds = [tuple(sound.split()) for sound in found[2].split("|")]
        if any(PAUSE in sound for sound in sounds):
            raise InputError(f"`{PAUSE}` is the pause; write nothing for a silent letter")
        before, after = (self._context(side or "") for side in found.group(3, 4))
        return _Rule(found[1].casefold(), sounds, re.compile(before + r"\Z"), re.compile(after))

    def _context(self, text: str) -> str:
        parts = re.findall(r"<\w+>|[^\s<]+", text)
        if unknown := [part for part in parts if part.startswith("<") and part not in self._classes]:
            raise InputError(f"{unknown[0]} is not defined above this line")
        if len(parts) > _MAX_CONTEXT:
            raise InputError(f"a context may have at most {_MAX_CONTEXT} parts")
        return "".join(self._classes.get(part, re.escape(part.casefold())) for part in parts)
