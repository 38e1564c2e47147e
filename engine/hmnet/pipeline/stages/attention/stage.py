"""Choosing between the passes, span by span, by the decoder, the n-gram and how the words fit the sound."""

from collections.abc import Sequence
from dataclasses import replace

from hmnet.lm.lexicon import MAX_WORD_PHONES
from hmnet.model.card import AttentionDecoding
from hmnet.pipeline.customising import added_words_for
from hmnet.pipeline.finished import FinishedSegment, mean_confidence, spoken_words, terms_of
from hmnet.pipeline.first_pass import search_scores
from hmnet.pipeline.stages.attention.choices import Branch, Choice, Choices
from hmnet.pipeline.stages.attention.confidence import evidence
from hmnet.pipeline.stages.attention.listening import listen
from hmnet.pipeline.stages.attention.ngram_odds import ngram_log_odds
from hmnet.pipeline.stages.attention.spans import Candidate, Span
from hmnet.pipeline.task import Task
from hmnet.search.confidence import confidence
from hmnet.search.lattice import NO_WORD


def decode_again(segment: FinishedSegment) -> FinishedSegment:
    settings = segment.task.model.second_pass(segment.task.options)
    if settings is None or not segment.result.words:  # a rejected segment has none
        return segment
    return choose(segment, listen(segment), settings)


def choose(segment: FinishedSegment, spans: Sequence[Span], settings: AttentionDecoding) -> FinishedSegment:
    """Search the first pass's acoustic scores again, for the best path through the spans."""
    model = segment.task.model
    options = segment.task.options
    added = {entry.term for entry, _ in added_words_for(model, options.words)}
    phones = set(model.card.phones)
    branches = []
    for place, span in enumerate(spans):
        second = [_sayable(word, phones) for word in span.second]
        if any(word.term in added for word in span.first):
            branches.append([Branch(span, span.first, 0)])
        elif span.agreed and model.writing.has_capitals:
            branches.append([Branch(span, list(map(_with_capitals_of, span.first, span.second)), 0)])
        elif span.agreed or not all(word.entries for word in second):
            branches.append([Branch(span, span.first, 0)])
        else:
            cost = _first_pass_cost(span, ngram_log_odds(model.decoding_networks["words"], spans, place), settings)
            branches.append([Branch(span, span.first, max(cost, 0)), Branch(span, second, max(-cost, 0))])

    choices = Choices(branches, model.card.phones)
    task = Task(model, options, choices, model.card.language)
    beam = task.search_settings.beam + settings.max_cost  # a branch pays its cost before its sound is heard
    task.search_settings = task.search_settings.model_copy(update={"beam": beam, "word_beam": beam})
    lattice = search_scores(task, segment.scores, segment.result.voice)
    steps = [step for step in lattice.best_path() if step.label != NO_WORD]
    if not lattice.complete or not steps:
        return segment
    words = spoken_words(task, steps, segment.clock)
    for word, step in zip(words, steps, strict=True):
        choice = choices.choice(step.label)
        word.confidence = round(confidence(settings.confidence, evidence(choice, step)), 3)
        word.punctuation = _mark_after(choice)
    chosen = segment.with_result(
        text=model.writing.separator.join(word.text for word in words if not word.filler),
        start=words[0].start,
        end=words[-1].end,
        confidence=mean_confidence(words),
        words=words,
    )
    return replace(chosen, terms=terms_of(task, steps))


def _first_pass_cost(span: Span, ngram_odds: float, settings: AttentionDecoding) -> float:
    """Return what the first pass's words cost above the decoder's, before the sound is heard."""
    cost = settings.first_pass_cost + settings.decoder_weight * span.log_odds + settings.ngram_weight * ngram_odds
    return min(max(cost, -settings.max_cost), settings.max_cost)


def _sayable(word: Candidate, phones: set[str]) -> Candidate:
    short = (entry for entry in word.entries if 0 < len(entry.phones) <= MAX_WORD_PHONES)
    return word._replace(entries=[entry for entry in short if phones.issuperset(entry.phones)])


def _with_capitals_of(word: Candidate, decoders: Candidate) -> Candidate:
    """The decoder knows better which words are names."""
    if not word.term.text.islower() or word.term.text == decoders.term.text:
        return word
    term = word.term._replace(text=decoders.term.text)
    return word._replace(entries=[entry._replace(term=term) for entry in word.entries], term=term)


def _mark_after(choice: Choice) -> str:
    """The mark that ends a span holds whichever pass's words are taken."""
    span, word, _ = choice
    if span.first and span.second and (word is span.first[-1] or (span.agreed and len(span.first) == 1)):
        return span.second[-1].mark
    return word.mark
