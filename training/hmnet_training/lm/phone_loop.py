"""The language model of phone recognition, in which every term is one phone."""

from collections.abc import Sequence

import numpy as np

from hmnet.lm.decoding_network import DecodingNetwork
from hmnet.lm.lexicon import SENTENCE_END, Lexicon
from hmnet.lm.ngram import NEVER
from hmnet.text import Writing
from hmnet.text.terms import PAUSE, Entry, Phones, Term
from hmnet_training.corpus.utterance import Utterance
from hmnet_training.lm import kneser_ney
from hmnet_training.lm.text import BREAK, Text, substitute
from hmnet_training.lm.vocabulary import sentences

_MOST_TERMS = 1_000_000  # of each text; more does not help so small a vocabulary


def as_phones(text: Text) -> Text:
    """Rewrite the start of a text with one term for each phone."""
    phones = sorted({phone for entry in text.entries for phone in entry.phones})
    numbers = {phone: number for number, phone in enumerate(phones)}
    spelled = [[numbers[phone] for phone in entry.phones] for entry in text.entries]
    tokens = substitute(np.append(text.tokens[:_MOST_TERMS], BREAK), [*spelled, [BREAK]])
    return Text([Entry(Term(phone), (phone,)) for phone in phones], tokens)


def spoken_phones(utterances: Sequence[Utterance], transcripts: Text) -> Text:
    """Use the given phones if most utterances have them, and otherwise those of the transcripts."""
    given = [_without_pauses(utterance.phones) for utterance in utterances if utterance.phones]
    if 2 * len(given) <= len(utterances):
        return as_phones(transcripts)
    return as_phones(Text.of([Entry(Term(""), phones)] for phones in given))


def build_pair_grammar(phones: Text, phone_set: Sequence[str]) -> DecodingNetwork:
    """The report's phonotactics: the pairs of the text are equally likely, and no others are possible."""
    lexicon = Lexicon.build(phones.entries, phone_set)
    numbers = {term: number for number, term in enumerate(lexicon.terms())}
    tokens = sentences(phones, numbers, Writing())
    pairs = np.stack([tokens[:-1], tokens[1:]], axis=1)
    firsts, seconds = np.unique(pairs[pairs[:, 0] != SENTENCE_END], axis=0).T
    count = lexicon.term_count
    ngram = kneser_ney.join_orders(
        [np.append(-1, np.zeros(count)), 1 + firsts],
        [np.append(0, np.arange(count)), seconds],
        [np.append(0, np.full(count, NEVER / 2)), np.log(np.bincount(firsts)[firsts])],
        [np.zeros(1 + count + len(firsts))],
    )
    return DecodingNetwork(lexicon, ngram)


def _without_pauses(phones: Phones) -> Phones:
    return tuple(phone for phone in phones if phone != PAUSE)
