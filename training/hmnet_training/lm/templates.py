"""Drawing sentences from templates, for what corpora have too little of: names, numbers and short replies."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import accumulate
from random import Random

from hmnet.errors import InputError
from hmnet.text import writing_for
from hmnet.text.terms import Entry
from hmnet_training.lm.settings import GeneratedText, Words
from hmnet_training.lm.text import Text
from hmnet_training.lm.word_classes import Member

_PLACE = re.compile(r"\{([^{}]*)\}")
_RANGE = re.compile(r"(\d+)-(\d+)")
_MOST_DEPTH = 20  # of slots within slots


def generate(settings: GeneratedText, words: Words, classes: Mapping[str, Sequence[Member]], language: str) -> Text:
    drawing = _Drawing(words, classes, language)
    return Text.of(drawing.sentence(settings.templates) for _ in range(settings.count))


class _Drawing:
    """Fills templates at random, in the same way on every run."""

    def __init__(self, words: Words, classes: Mapping[str, Sequence[Member]], language: str) -> None:
        self._words = words
        self._classes = classes
        self._totals = {name: list(accumulate(member.weight for member in classes[name])) for name in classes}
        self._read = cache(writing_for(language).read_in_bulk)
        self._random = Random(0)

    def sentence(self, templates: Sequence[str]) -> list[Entry]:
        opening, *rest = _PLACE.split(self._filled(self._random.choice(templates), 0))
        entries = list(self._read(opening))
        for name, following in zip(rest[::2], rest[1::2], strict=True):
            [member] = self._random.choices(self._classes[name], cum_weights=self._totals[name])
            entries.append(member.entries[0])
            example = self._words.classes[name].example  # without a word before it, は would be read as in はな
            entries += self._read(example + following)[len(self._read(example)) :]
        return entries

    def _filled(self, template: str, depth: int) -> str:
        """Replace the slots and the numbers, and leave the classes."""

        def fill(place: re.Match[str]) -> str:
            name = place[1]
            if name in self._classes:
                return place[0]
            if bounds := _RANGE.fullmatch(name):
                low, high = sorted(map(int, bounds.groups()))
                return str(self._random.randint(low, high))
            if name not in self._words.slots:
                raise InputError(f"the template {template!r} has {place[0]}, which is neither a slot nor a class")
            if depth == _MOST_DEPTH:
                raise InputError(f"the slot {place[0]} contains itself")
            return self._filled(self._random.choice(self._words.slots[name]), depth + 1)

        return _PLACE.sub(fill, template)
