"""Learning letter-to-sound rules from a pronouncing dictionary.

Letters are aligned with phones. Each letter then gets the rule that mends the most mistakes, over and over, and later
rules override earlier ones (Davel and Barnard's Default&Refine, 2008).
"""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from hmnet.text.terms import Phones

_WIDTH = 4  # letters on either side
_VOWELS = "aeiouy"
_CONSONANTS = "bcdfghjklmnpqrstvwxz"
_CLASSES = str.maketrans(dict.fromkeys(_VOWELS, "V") | dict.fromkeys(_CONSONANTS, "C"))
_ALIGNING_PASSES = 4
_ALIGNING_WORDS = 5000
_UNSEEN_COST = 14.0  # nats
_LEAST_GAIN = 5  # mended letters, for a rule to be kept

Costs = Mapping[tuple[str, Phones], float]


class _Side(NamedTuple):
    """How much of one side a rule looks at: so many letters, and beyond them so many as vowel or consonant."""

    letters: int
    classes: int

    def of(self, context: str) -> str:
        return context[: self.letters] + context[self.letters : self.letters + self.classes].translate(_CLASSES)


class _Use(NamedTuple):
    """A letter in a word. Both contexts run away from it, and end at the word's edge."""

    before: str
    after: str
    sound: Phones


_BEFORE = [_Side(0, 0), _Side(0, 1), _Side(0, 2), _Side(1, 0), _Side(1, 1), _Side(1, 2), _Side(2, 0), _Side(3, 0)]
_AFTER = [*_BEFORE, _Side(0, 3), _Side(0, 4), _Side(2, 1), _Side(4, 0)]


def learn_rules(words: Mapping[str, Phones]) -> str:
    """Return the text of a rule file, for words in lower case."""
    costs = _letter_costs(words)
    uses: dict[str, list[_Use]] = {}
    for word, phones in words.items():
        for place, sound in enumerate(_aligned(word, phones, costs)):
            before = f"#{word[:place]}"[::-1]
            uses.setdefault(word[place], []).append(_Use(before[:_WIDTH], f"{word[place + 1 :]}#"[:_WIDTH], sound))
    lines = [f"<V> = {' '.join(_VOWELS)}", f"<C> = {' '.join(_CONSONANTS)}"]
    for letter in sorted(uses):
        lines += reversed([f"{letter} -> {rule}" for rule in _rules_of(uses[letter])])
    return "\n".join(lines) + "\n"


def _letter_costs(words: Mapping[str, Phones]) -> Costs:
    """Start from the words that have a phone for each letter, and align again and again."""
    sample = list(words.items())[:: max(len(words) // _ALIGNING_WORDS, 1)]
    alignments: list[tuple[str, list[Phones]]]
    alignments = [(word, [(phone,) for phone in phones]) for word, phones in sample if len(word) == len(phones)]
    costs: Costs = {}
    for _ in range(_ALIGNING_PASSES):
        counts = Counter(pair for word, sounds in alignments for pair in zip(word, sounds, strict=False))
        letters = Counter(letter for letter, _ in counts.elements())
        costs = {pair: math.log(letters[pair[0]] / count) for pair, count in counts.items()}
        alignments = [(word, _aligned(word, phones, costs)) for word, phones in sample]
    return costs


def _aligned(word: str, phones: Phones, costs: Costs) -> list[Phones]:
    """Give each letter up to two phones. An abbreviation may have too many, and then gives nothing."""
    best: dict[int, tuple[float, tuple[Phones, ...]]] = {0: (0, ())}  # by the number of phones used
    for letter in word:
        longer: dict[int, tuple[float, tuple[Phones, ...]]] = {}
        for used, (cost, sounds) in best.items():
            for stop in range(used, min(used + 2, len(phones)) + 1):
                sound = phones[used:stop]
                total = cost + costs.get((letter, sound), _UNSEEN_COST if sound else _UNSEEN_COST / 3)
                if stop not in longer or total < longer[stop][0]:
                    longer[stop] = (total, (*sounds, sound))
        best = longer
    return list(best[len(phones)][1]) if len(phones) in best else []


def _rules_of(uses: Sequence[_Use]) -> Iterator[str]:
    """Yield one letter's rules, the most general first."""
    sounds = sorted({use.sound for use in uses})
    truth = np.array([sounds.index(use.sound) for use in uses])
    befores = [np.unique([side.of(use.before) for use in uses], return_inverse=True) for side in _BEFORE]
    afters = [np.unique([side.of(use.after) for use in uses], return_inverse=True) for side in _AFTER]
    contexts: list[tuple[str, str]] = []
    rows = []
    for (before, before_numbers), (after, after_numbers) in product(befores, afters):
        pairs, numbers = np.unique(before_numbers * len(after) + after_numbers, return_inverse=True)
        rows.append(numbers + len(contexts))
        contexts += zip(before[pairs // len(after)].tolist(), after[pairs % len(after)].tolist(), strict=True)
    context_of = np.array(rows)  # (shapes, uses)
    firsts = context_of.min(axis=1)
    counts = np.zeros((len(contexts), len(sounds)), np.int32)
    np.add.at(counts, (context_of, truth), 1)

    gains = counts.max(axis=1)  # the uses that a context's commonest sound gets right, less those that are right now
    is_right = np.zeros(len(uses), np.int32)
    while gains[best := int(gains.argmax())] >= _LEAST_GAIN or not is_right.any():
        sound = counts[best].argmax()
        covered = np.flatnonzero(context_of[firsts.searchsorted(best, "right") - 1] == best)
        now_right = (truth[covered] == sound).astype(np.int32)
        np.subtract.at(gains, context_of[:, covered].ravel(), np.tile(now_right - is_right[covered], len(rows)))
        is_right[covered] = now_right
        yield _written(sounds[sound], *contexts[best])


def _written(sound: Phones, before: str, after: str) -> str:
    context = f" / {before[::-1]} _ {after}".replace("V", "<V>").replace("C", "<C>") if before or after else ""
    return " ".join([*sound, *context.split()])
