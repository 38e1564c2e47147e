"""Training a mark model on punctuated text."""

import random
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hmnet._util.arrays import Bytes, Floats
from hmnet._util.jit import kernel
from hmnet.text import Writing, mark_model
from hmnet.text.mark_model import BEFORE, CLAUSE_LENGTH, SCRIPTS, Codes, Mark, MarkModel
from hmnet.text.punctuation import Context, WordContext
from hmnet_training.jobs import log

_PASSAGE = 50  # lines
_EPOCHS = 2
_LEARNING_RATE = 0.08  # of Adagrad
_BATCH = 100_000  # examples hashed at a time
_SHARE_WITHOUT_NEXT_WORD = 0.12  # as at the end of a segment
_SHARE_OF_LONGER_WORDS = 0.2  # other vocabularies list as one word what the splitter makes two

# Each template takes so many characters before the boundary, and so many after it.
_CHARACTER_TEMPLATES = [
    (0, 0), (1, 0), (2, 0), (3, 0), (4, 0), (5, 0), (7, 0), (0, 1), (0, 2), (0, 3), (0, 4),
    (1, 1), (2, 1), (3, 1), (1, 2), (2, 2), (3, 2), (1, 4),
]  # fmt: skip


class Examples(NamedTuple):
    """The boundaries between the words of a text."""

    characters: NDArray[np.uint32]  # (n, BEFORE + AFTER)
    clause_lengths: NDArray[np.int64]  # (n,)
    marks: Bytes  # (n,)


def sample_lines(lines: Sequence[str], characters: int) -> list[str]:
    """Return about so many characters, in passages from all over a text."""
    passages = [lines[start : start + _PASSAGE] for start in range(0, len(lines), _PASSAGE)]
    share = min(characters / max(sum(map(len, lines)), 1), 1)
    chosen = random.Random(0).sample(passages, round(share * len(passages)))
    return [line for passage in chosen for line in passage]


def examples_of(lines: Iterable[str], writing: Writing) -> Examples:
    """The lines are taken as one running text, in which each ends a sentence."""
    words, marks = _words_and_marks(lines, writing)
    chance = random.Random(0).random
    context = writing.mark_context()
    windows = []
    clause_lengths = []
    for (word, next_word), after_next, (mark, next_mark) in zip(
        pairwise(words), words[2:], pairwise(marks), strict=False
    ):
        following = context.symbols_of(next_word)
        if chance() < _SHARE_WITHOUT_NEXT_WORD:
            following = mark_model.END_OF_SEGMENT
        elif not writing.separator and next_mark == Mark.NONE and chance() < _SHARE_OF_LONGER_WORDS:
            following += after_next
        context.add_word(word)
        windows.append(mark_model.window(context.text, following))
        clause_lengths.append(context.clause_length)
        context.add_mark(mark)
    characters = mark_model.code_points("".join(windows))
    return Examples(characters, np.array(clause_lengths), np.array(marks[: len(windows)], np.uint8))


def _words_and_marks(lines: Iterable[str], writing: Writing) -> tuple[list[str], list[Mark]]:
    words: list[str] = []
    marks: list[Mark] = []
    for line in lines:
        for word in writing.split_words(line):
            term = writing.term_of(word)
            if term.kind == "filler":  # the written form leaves it out
                continue
            if word[0].isalnum():
                words.append(term.text)
                marks.append(Mark.NONE)
            elif marks:
                marks[-1] = max(marks[-1], writing.mark_of(word))
        if marks:
            marks[-1] = max(marks[-1], Mark.FULL_STOP)
    return words, marks


def train(texts: Sequence[Examples], context: type[Context] = Context) -> MarkModel:
    examples = Examples(*map(np.concatenate, zip(*texts, strict=True)))
    generator = np.random.default_rng(0)
    templates = _templates(_word_columns() if context is WordContext else _character_columns(), generator)
    weights = np.zeros((2**mark_model.BUCKET_BITS, len(Mark) - 1), np.float32)
    squares = np.full_like(weights, 0.1)
    for epoch in range(_EPOCHS):
        order = generator.permutation(len(examples.marks))
        loss = 0.0
        for start in range(0, len(order), _BATCH):
            batch = order[start : start + _BATCH]
            contexts = mark_model.contexts_of(examples.characters[batch], examples.clause_lengths[batch])
            loss += _adagrad(mark_model.buckets_of(contexts, templates), examples.marks[batch], weights, squares)
        log.info("epoch %d: %.4f nats for each of %d boundaries", epoch + 1, loss / len(order), len(order))
    scale = np.abs(weights).max(keepdims=True)[0] / 127
    return MarkModel(templates, np.rint(weights / scale).astype(np.int8), scale)


def _character_columns() -> list[list[int]]:
    def characters(before: int, after: int) -> list[int]:
        return list(range(BEFORE - before, BEFORE + after))

    def scripts(before: int, after: int) -> list[int]:
        return [SCRIPTS + column for column in characters(before, after)]

    column_sets = [characters(before, after) for before, after in _CHARACTER_TEMPLATES]
    column_sets += [
        scripts(3, 2),
        characters(1, 0) + scripts(3, 2),
        characters(2, 0) + scripts(0, 1),
        characters(0, 2) + scripts(2, 0),
        [CLAUSE_LENGTH, *characters(1, 0)],
        [CLAUSE_LENGTH, *characters(2, 0)],
        [CLAUSE_LENGTH, *scripts(1, 1)],
    ]
    return column_sets


def _word_columns() -> list[list[int]]:
    """The columns are those of a `WordContext`'s text, and then the next word's symbols."""
    sentence, sentence_2, clause, clause_2, before, ending, word, following, its_ending = range(BEFORE + 2)
    ends = SCRIPTS + following  # tells the end of a segment from any word
    return [
        [], [word], [ending], [following], [its_ending], [before, word], [before, ending], [word, following],
        [ending, following], [word, its_ending], [before, word, following], [sentence], [sentence, sentence_2],
        [clause], [clause, clause_2], [clause, following], [sentence, following], [word, ends], [CLAUSE_LENGTH, word],
        [CLAUSE_LENGTH, following], [CLAUSE_LENGTH, clause], [CLAUSE_LENGTH, ends],
    ]  # fmt: skip


def _templates(column_sets: Sequence[list[int]], generator: np.random.Generator) -> Codes:
    templates = np.zeros((mark_model.COLUMNS, len(column_sets)), np.uint64)
    for number, columns in enumerate(column_sets):
        templates[columns, number] = generator.integers(2**64, size=len(columns), dtype=np.uint64) | np.uint64(1)
    return templates


@kernel
def _adagrad(buckets: Codes, marks: Bytes, weights: Floats, squares: Floats) -> float:
    """Take a step for each example, and return the sum of their losses in nats, each from before its step.

    `buckets` is (examples, templates). `weights` and the sums of their squared gradients are (buckets, 3).
    """
    loss = 0.0
    odds = np.empty(weights.shape[1])
    for example in range(len(marks)):
        odds[:] = 0
        for bucket in buckets[example]:
            for column in range(len(odds)):
                odds[column] += weights[bucket, column]
        np.exp(odds, odds)
        total = 1 + odds.sum()
        right_column = int(marks[example]) - 1  # no mark has no column
        loss += np.log(total / odds[right_column] if right_column >= 0 else total)
        for column in range(len(odds)):
            gradient = odds[column] / total - (1 if column == right_column else 0)
            for bucket in buckets[example]:
                squares[bucket, column] += gradient * gradient
                weights[bucket, column] -= _LEARNING_RATE * gradient / np.sqrt(squares[bucket, column])
    return loss
