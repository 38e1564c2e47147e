"""From texts to a lexicon and one pruned n-gram."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from hmnet._util.arrays import Doubles, Ints
from hmnet.lm.decoding_network import DecodingNetwork
from hmnet.lm.lexicon import MAX_WORD_PHONES, SENTENCE_END, SENTENCE_START, Lexicon
from hmnet.text import Writing, writing_for
from hmnet.text.terms import Entry, Term
from hmnet_training.jobs import log
from hmnet_training.lm import kneser_ney, mixing
from hmnet_training.lm.classes import build_class_ngram
from hmnet_training.lm.settings import NgramKind
from hmnet_training.lm.text import Text, substitute

_LEAST_SHARE = 0.1  # of a term's uses, for a pronunciation to be kept
_TOKENS_PER_UNIT_FREQUENCY = 1e7  # a listed frequency counts as in a text of this size
_UNIFORM_SHARE = 0.01  # beside the listed frequencies, in what unigrams back off to


class WeightedText(NamedTuple):
    """A text with a fixed share of the mixture, because dev has too little of what it is for."""

    text: Text
    weight: float


@dataclass(frozen=True)
class Ingredients:
    """What a lexicon and its n-gram are made from."""

    texts: Sequence[Text]  # weighted to suit `dev`; the first, the transcripts, keeps all its words
    dev: Text
    weighted: Sequence[WeightedText] = ()
    listed: Mapping[Entry, float] = field(default_factory=dict)  # words with their frequencies
    variants: Sequence[Entry] = ()  # pronunciations to keep, however rare


def build_words(
    ingredients: Ingredients,
    language: str,
    phone_set: Sequence[str],
    order: int,
    size: int,
    kind: NgramKind = "kneser-ney",
) -> DecodingNetwork:
    """Mix an n-gram of each text with the listed frequencies. A class n-gram is made from the texts as one."""
    writing = writing_for(language)
    lexicon = Lexicon.build([*usual_pronunciations(_uses(ingredients, writing)), *ingredients.variants], phone_set)
    numbers = {term: number for number, term in enumerate(lexicon.terms())}
    held_out = sentences(ingredients.dev, numbers, writing)
    texts = [sentences(text, numbers, writing) for text in ingredients.texts]
    if kind == "class":
        return build_class_ngram(lexicon, np.concatenate(texts), held_out, phone_set, writing.separator, size)

    base = _base_distribution(numbers, ingredients.listed)
    models = [kneser_ney.estimate(tokens, order, base) for tokens in texts]
    if ingredients.listed:
        models.append(kneser_ney.estimate(np.empty(0, np.int32), 1, base))
    fixed = [weight for _, weight in ingredients.weighted]
    weights = np.append(mixing.best_weights(models, held_out) * (1 - sum(fixed)), fixed)
    models += [kneser_ney.estimate(sentences(text, numbers, writing), order, base) for text, _ in ingredients.weighted]
    ngram = mixing.prune(mixing.mix(models, weights.tolist(), len(numbers)), size)
    log.info("%d terms, %d n-grams, source weights %s", len(numbers), len(ngram.words), weights.round(2))
    if len(held_out):
        log.info("perplexity on dev: %.1f", mixing.perplexity(ngram, held_out))
    return DecodingNetwork(lexicon, ngram)


def usual_pronunciations(uses: Mapping[Entry, int]) -> list[Entry]:
    totals = Counter[Term]()
    for entry, count in uses.items():
        totals[entry.term] += count
    sayable = (entry for entry in uses if 0 < len(entry.phones) <= MAX_WORD_PHONES)
    return [entry for entry in sayable if uses[entry] >= _LEAST_SHARE * totals[entry.term]]


def sentences(text: Text, numbers: Mapping[Term, int], writing: Writing) -> Ints:
    """Number a text by a lexicon, with sentence marks. Other terms are spelled if they can be, or else left out."""

    def numbered(term: Term) -> list[int]:
        if term in numbers:
            return [numbers[term]]
        return [numbers[letter.term] for letter in writing.spell(term) if letter.term in numbers]

    replacements = [numbered(entry.term) for entry in text.entries]
    tokens = substitute(text.tokens, [*replacements, [SENTENCE_END, SENTENCE_START]])
    tokens = np.roll(tokens, 1)  # the last SENTENCE_START opens the first sentence
    opens_empty = (tokens == SENTENCE_START) & (np.roll(tokens, -1) == SENTENCE_END)
    closes_empty = np.roll(opens_empty, 1)
    return tokens.compress(~(opens_empty | closes_empty))


def _uses(ingredients: Ingredients, writing: Writing) -> Counter[Entry]:
    """Where the language can spell, words seen only once are spelled, which teaches the model to spell new ones."""
    uses = Counter[Entry]()
    for text in [*ingredients.texts, *(text for text, _ in ingredients.weighted)]:
        uses.update(text.counts())
    known = {*ingredients.listed, *ingredients.texts[0].entries}
    singletons = [entry for entry, count in uses.items() if count == 1 and entry not in known]
    for entry in singletons:
        if letters := writing.spell(entry.term):
            del uses[entry]
            uses.update(letters)
    for entry, frequency in ingredients.listed.items():
        uses[entry] += max(round(frequency * _TOKENS_PER_UNIT_FREQUENCY), 1)
    return uses


def _base_distribution(numbers: Mapping[Term, int], listed: Mapping[Entry, float]) -> Doubles:
    base = np.full(len(numbers), _UNIFORM_SHARE / len(numbers))
    for entry, frequency in listed.items():
        if entry.term in numbers:
            base[numbers[entry.term]] += frequency
    base[SENTENCE_START] = 0
    return np.asarray(base / base.sum())
