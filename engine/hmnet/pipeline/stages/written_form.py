"""The stage that writes what was said as people would: numerals in digits, no fillers, a closing mark."""

import math
from collections.abc import Sequence
from itertools import islice

from hmnet.pipeline.finished import FinishedSegment, mean_confidence
from hmnet.pipeline.task import Task
from hmnet.results import Alternative, Word
from hmnet.text.terms import Term


def write_out(segment: FinishedSegment) -> FinishedSegment:
    if segment.result.rejected:
        return segment
    task = segment.task
    words = written_words(task, segment.terms, segment.result.words)
    written = segment.with_result(text=_sentence(task, segment.terms), words=words, confidence=mean_confidence(words))
    if task.options.n_best > 1:
        return written.with_result(alternatives=_alternatives(written))
    return written


def written_words(task: Task, terms: Sequence[Term], spoken: Sequence[Word]) -> list[Word]:
    """Join the spoken words that are written as one, such as the parts of a number."""
    if task.options.unit == "phones":
        return list(spoken)
    words = []
    for group in task.writing.group(terms):
        parts = spoken[group.terms]
        word = Word(
            text=group.text,
            reading="".join(part.reading for part in parts),
            start=parts[0].start,
            end=parts[-1].end,
            confidence=min(part.confidence for part in parts),
            phones=[phone for part in parts for phone in part.phones],
            filler=group.filler,
        )
        words.append(word)
    return words


def written_text(task: Task, terms: Sequence[Term]) -> str:
    if task.options.unit == "phones":
        return " ".join(task.label_phones([term.text for term in terms]))
    return task.writing.text_of(terms)


def stable_text(task: Task, terms: Sequence[Term]) -> str:
    """Return as much of these terms' text as no later term can change."""
    if task.options.unit == "phones":
        return written_text(task, terms).rpartition(" ")[0]  # the last symbol may depend on the next phone
    return written_text(task, terms[: task.writing.settled(terms)])


def _sentence(task: Task, terms: Sequence[Term]) -> str:
    text = written_text(task, terms)
    return text + task.writing.full_stop(text)


def _alternatives(segment: FinishedSegment) -> list[Alternative]:
    """Rivals share what the best text leaves of the confidence, in proportion to their probabilities."""
    task = segment.task
    best = segment.result

    def write(labels: Sequence[int]) -> str:
        return _sentence(task, [task.language_model.entry(label).term for label in labels])

    others = ((text, cost) for text, cost in segment.lattice.sentences(write) if text != best.text)
    rivals = list(islice(others, task.options.n_best - 1))
    if not rivals:
        return []
    _, least_cost = rivals[0]
    odds = [math.exp(least_cost - cost) for _, cost in rivals]
    share = min(1 - best.confidence, best.confidence) / sum(odds)
    return [Alternative(text, round(share * odd, 4)) for (text, _), odd in zip(rivals, odds, strict=True)]
