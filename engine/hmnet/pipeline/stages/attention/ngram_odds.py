"""The first pass's n-gram as a judge between the passes. It knows which homophone its own domain would use."""

from collections.abc import Sequence

import numpy as np

from hmnet.lm.decoding_network import DecodingNetwork
from hmnet.lm.lexicon import SENTENCE_END, SENTENCE_START
from hmnet.pipeline.stages.attention.spans import Span, with_first_pass_in
from hmnet.text.terms import Term

_CONTEXT = 3  # spans on each side
_UNKNOWN_WORD_COST = 13.0  # nats, about those of a rare word
_MAX_WORD_COST = 20.0


def ngram_log_odds(network: DecodingNetwork, spans: Sequence[Span], place: int) -> float:
    """Return by how many nats the n-gram prefers the decoder's words in one span to the first pass's."""
    nearby = spans[max(place - _CONTEXT, 0) : place + _CONTEXT + 1]
    first = [word.term for word in with_first_pass_in(spans[place], nearby)]
    second = [word.term for span in nearby for word in span.second]
    return _sentence_cost(network, first) - _sentence_cost(network, second)


def _sentence_cost(network: DecodingNetwork, terms: Sequence[Term]) -> float:
    no_history = np.zeros(1, np.int32)
    _, history = network.ngram.follow(no_history, np.array([SENTENCE_START], np.int32))
    total = 0.0
    for number in [*(_term_number(network, term) for term in terms), SENTENCE_END]:
        if number is None:
            total += _UNKNOWN_WORD_COST
            history = no_history
        else:
            [cost], history = network.ngram.follow(history, np.array([number], np.int32))
            total += min(float(cost), _MAX_WORD_COST)
    return total


def _term_number(network: DecodingNetwork, term: Term) -> int | None:
    """Return the term's number in the lexicon, or else that of one that is written alike."""
    lexicon = network.lexicon
    numbers = [int(lexicon.entry_terms[entry]) for entry in lexicon.entries_written(term.text)]
    return min(numbers, key=lambda number: (lexicon.term(number) != term, number), default=None)
