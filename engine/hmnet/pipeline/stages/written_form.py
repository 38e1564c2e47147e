"""The stage that writes what was said as people would: numerals in digits, no fillers, capitals and punctuation."""

import math
from collections.abc import Sequence
from itertools import islice

from rapidfuzz.distance import Levenshtein

from hmnet.pipeline.finished import FinishedSegment, mean_confidence
from hmnet.pipeline.stages.punctuation import marks_after, with_capitals
from hmnet.pipeline.task import Task
from hmnet.results import Alternative, Word
from hmnet.text.terms import Term
from hmnet.text.writing import Group


def write_out(segment: FinishedSegment) -> FinishedSegment:
    if segment.result.rejected:
        return segment
    task = segment.task
    terms = segment.terms
    spoken = segment.result.words
    pauses = segment.pauses_before_terms()
    words = written_words(task, terms, spoken, pauses)
    if _is_free_text(task):
        text = task.writing.separator.join(word.text + word.punctuation for word in words if not word.filler)
    else:
        text = written_text(task, terms)
    written = segment.with_result(text=text, words=words, confidence=mean_confidence(words))
    if task.options.n_best > 1:
        return written.with_result(alternatives=_alternatives(written, pauses))
    return written


def written_words(
    task: Task, terms: Sequence[Term], spoken: Sequence[Word], pauses: Sequence[float] = ()
) -> list[Word]:
    """Join the spoken words that are written as one, such as the parts of a number, and punctuate free text."""
    if task.options.unit == "phones":
        return list(spoken)
    groups = task.writing.group(terms, pauses)
    words = [_joined(group, spoken[group.terms]) for group in groups]
    if _is_free_text(task):
        given = [word.punctuation for word in spoken]
        marks = marks_after(task, groups, pauses, given, finished=True)
        for word, text, mark in zip(words, with_capitals(task, groups, marks), marks, strict=True):
            word.text = text
            word.punctuation = mark
    return words


def written_text(task: Task, terms: Sequence[Term], pauses: Sequence[float] = (), *, finished: bool = False) -> str:
    """`pauses` has the seconds before each term. Only a `finished` segment has a mark after its last word."""
    if task.options.unit == "phones":
        return " ".join(task.label_phones([term.text for term in terms]))
    if not _is_free_text(task):
        return task.writing.text_of(terms)
    groups = task.writing.group(terms, pauses)
    marks = marks_after(task, groups, pauses, (), finished=finished)
    texts = with_capitals(task, groups, marks)
    pieces = [text + mark for group, text, mark in zip(groups, texts, marks, strict=True) if not group.filler]
    return task.writing.separator.join(pieces)


def stable_text(task: Task, terms: Sequence[Term], pauses: Sequence[float]) -> str:
    """Return as much of these terms' text as no later term can change."""
    if task.options.unit == "phones":
        return written_text(task, terms).rpartition(" ")[0]  # the last symbol may depend on the next phone
    return written_text(task, terms[: task.writing.settled(terms)], pauses)


def _is_free_text(task: Task) -> bool:
    """Phones have no punctuation, and a grammar or a transcript brings its own."""
    return task.options.unit == "words" and not task.language_model.closed


def _joined(group: Group, parts: Sequence[Word]) -> Word:
    return Word(
        text=group.text,
        reading="".join(part.reading for part in parts),
        start=parts[0].start,
        end=parts[-1].end,
        confidence=min(part.confidence for part in parts),
        phones=[phone for part in parts for phone in part.phones],
        filler=group.filler,
    )


def _alternatives(segment: FinishedSegment, pauses: Sequence[float]) -> list[Alternative]:
    """Rivals share what the best text leaves of the confidence, in proportion to their probabilities."""
    task = segment.task
    best = segment.result
    terms_of_text: dict[str, Sequence[Term]] = {}

    def write(labels: Sequence[int]) -> str:
        """Texts that differ only in their punctuation are no rivals."""
        terms = [task.language_model.entry(label).term for label in labels]
        text = _unpunctuated(task, terms)
        terms_of_text.setdefault(text, terms)
        return text

    best_text = _unpunctuated(task, segment.terms)
    others = ((text, cost) for text, cost in segment.lattice.sentences(write) if text != best_text)
    rivals = list(islice(others, task.options.n_best - 1))
    if not rivals:
        return []
    _, least_cost = rivals[0]
    odds = [math.exp(least_cost - cost) for _, cost in rivals]
    share = min(1 - best.confidence, best.confidence) / sum(odds)
    alternatives = []
    for (text, _), odd in zip(rivals, odds, strict=True):
        terms = terms_of_text[text]
        punctuated = written_text(task, terms, _shared_pauses(terms, segment.terms, pauses), finished=True)
        alternatives.append(Alternative(punctuated, round(share * odd, 4)))
    return alternatives


def _unpunctuated(task: Task, terms: Sequence[Term]) -> str:
    return task.writing.text_of(terms) if _is_free_text(task) else written_text(task, terms)


def _shared_pauses(terms: Sequence[Term], best: Sequence[Term], best_pauses: Sequence[float]) -> list[float]:
    """A rival has no times, so it takes the best path's pauses wherever their terms agree."""
    pauses = [0.0] * len(terms)
    for block in Levenshtein.opcodes(terms, best):
        length = block.src_end - block.src_start
        best_length = block.dest_end - block.dest_start
        if length == best_length:
            pauses[block.src_start : block.src_end] = best_pauses[block.dest_start : block.dest_end]
        elif length and best_length:
            pauses[block.src_start] = best_pauses[block.dest_start]
    return pauses
