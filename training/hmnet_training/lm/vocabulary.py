"""From texts to a lexicon and one pruned n-gram."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np

from hmnet._util.arrays import Doubles, Ints, offsets_of
from hmnet.lm.decoding_network import DecodingNetwork
from hmnet.lm.lexicon import MAX_WORD_PHONES, SENTENCE_END, SENTENCE_START, Lexicon
from hmnet.lm.ngram import NEVER
from hmnet.text import Writing, writing_for
from hmnet.text.terms import Entry, Term
from hmnet_training.jobs import log
from hmnet_training.lm import kneser_ney, mixing
from hmnet_training.lm.classes import build_class_ngram
from hmnet_training.lm.text import BREAK, Text

_LEAST_SHARE = 0.1  # of a term's uses, for a pronunciation to be kept
_LESSONS_WEIGHT = 0.15
_TOKENS_PER_UNIT_FREQUENCY = 1e7  # a listed frequency counts as in a text of this size


def listed_frequencies(words: Text, frequencies: Sequence[float]) -> dict[Entry, float]:
    """Give each line's frequency to the terms that it was read as."""
    is_term = words.tokens != BREAK
    lines = np.cumsum(~is_term)[is_term]
    totals = np.bincount(words.tokens[is_term], np.asarray(frequencies)[lines], len(words.entries))
    return dict(zip(words.entries, totals.tolist(), strict=True))


def build_words(
    texts: Sequence[Text],
    listed: Mapping[Entry, float],
    variants: Sequence[Entry],
    dev: Text,
    language: str,
    phone_set: Sequence[str],
    order: int,
    size: int,
    kind: Literal["kneser-ney", "class"] = "kneser-ney",
    lessons: Text | None = None,
) -> DecodingNetwork:
    """Mix an n-gram of each text, and the `listed` frequencies, with the weights that suit `dev`.

    Where the language can spell, words seen only once are spelled instead, which teaches the model to spell new ones.
    The first text, the transcripts, keeps all its words. A class n-gram is made from all the texts as one.
    `variants` are pronunciations to keep, however rare.
    """
    writing, uses = writing_for(language), Counter[Entry]()
    for text in [*texts, lessons] if lessons else texts:
        uses.update(text.counts())
    known = {*listed, *texts[0].entries}
    rare = [entry for entry, count in uses.items() if count == 1 and entry not in known and writing.spell(entry.term)]
    for entry in rare:
        del uses[entry]
        uses.update(writing.spell(entry.term))
    uses.update({entry: round(frequency * _TOKENS_PER_UNIT_FREQUENCY) or 1 for entry, frequency in listed.items()})
    lexicon = Lexicon.build([*usual_pronunciations(uses), *variants], phone_set)

    numbers = {term: number for number, term in enumerate(lexicon.terms())}
    held_out = sentences(dev, numbers, writing)
    if kind == "class":
        tokens = np.concatenate([sentences(text, numbers, writing) for text in texts])
        return build_class_ngram(lexicon, tokens, held_out, phone_set, writing.separator, size)
    base = _base_distribution(numbers, listed)
    models = [kneser_ney.estimate(sentences(text, numbers, writing), order, base) for text in texts]
    if listed:
        models.append(kneser_ney.estimate(np.empty(0, np.int32), 1, base))
    weights = mixing.best_weights(models, held_out) if len(held_out) else np.full(len(models), 1 / len(models))
    if lessons:  # held-out text cannot weigh them: it lacks what they teach
        models.append(kneser_ney.estimate(sentences(lessons, numbers, writing), order, base))
        weights = np.append(weights * (1 - _LESSONS_WEIGHT), _LESSONS_WEIGHT)
    ngram = mixing.prune(mixing.mix(models, weights.tolist(), len(numbers)), size)
    log.info("%d terms, %d n-grams, source weights %s", len(numbers), len(ngram.words), weights.round(2))
    if len(held_out):
        log.info("perplexity on dev: %.1f", mixing.perplexity(ngram, held_out))
    return DecodingNetwork(lexicon, ngram)


def build_pair_grammar(phones: Text, phone_set: Sequence[str]) -> DecodingNetwork:
    """The report's phonotactics: the pairs of the text are equally likely, and no others are possible."""
    lexicon = Lexicon.build(phones.entries, phone_set)
    tokens = sentences(phones, {term: number for number, term in enumerate(lexicon.terms())}, Writing())
    pairs = np.unique(np.stack([tokens[:-1], tokens[1:]], axis=1)[tokens[:-1] != SENTENCE_END], axis=0)
    every, never = np.arange(lexicon.term_count), np.full(lexicon.term_count, NEVER / 2)
    ngram = kneser_ney.join_orders(
        [np.append(-1, 0 * every), 1 + pairs[:, 0]],
        [np.append(0, every), pairs[:, 1]],
        [np.append(0, never), np.log(np.bincount(pairs[:, 0])[pairs[:, 0]])],
        [np.zeros(1 + len(every) + len(pairs))],
    )
    return DecodingNetwork(lexicon, ngram)


def as_phones(text: Text, limit: int) -> Text:
    """Rewrite about the first `limit` terms of a text with one term for each phone."""
    phones = sorted({phone for entry in text.entries for phone in entry.phones})
    numbers = {phone: number for number, phone in enumerate(phones)}
    spelled = [[numbers[phone] for phone in entry.phones] for entry in text.entries]
    tokens = substitute(np.append(text.tokens[:limit], BREAK), [*spelled, [BREAK]])
    return Text([Entry(Term(phone), (phone,)) for phone in phones], tokens)


def usual_pronunciations(uses: Mapping[Entry, int]) -> list[Entry]:
    totals = Counter[Term]()
    for entry, count in uses.items():
        totals[entry.term] += count
    sayable = (entry for entry in uses if 0 < len(entry.phones) <= MAX_WORD_PHONES)
    return [entry for entry in sayable if uses[entry] >= _LEAST_SHARE * totals[entry.term]]


def sentences(text: Text, numbers: Mapping[Term, int], writing: Writing) -> Ints:
    """Number a text by a lexicon, with sentence marks. Other terms are spelled if they can be, or else left out."""

    def number(term: Term) -> list[int]:
        terms = [term] if term in numbers else [letter.term for letter in writing.spell(term)]
        return [numbers[term] for term in terms if term in numbers]

    tokens = substitute(text.tokens, [*(number(entry.term) for entry in text.entries), [SENTENCE_END, SENTENCE_START]])
    tokens = np.roll(tokens, 1)
    empty = (tokens == SENTENCE_START) & (np.roll(tokens, -1) == SENTENCE_END)
    return tokens.compress(~(empty | np.roll(empty, 1)))


def substitute(tokens: Ints, replacements: Sequence[Sequence[int]]) -> Ints:
    """Replace each token by a run of tokens. BREAK, being -1, takes the last run."""
    lengths = np.array([len(run) for run in replacements])
    flat = np.array([token for run in replacements for token in run], np.int32)
    shifts = offsets_of(lengths)[:-1][tokens] - offsets_of(lengths[tokens])[:-1]
    return np.asarray(flat[np.repeat(shifts, lengths[tokens]) + np.arange(lengths[tokens].sum())])


def _base_distribution(numbers: Mapping[Term, int], listed: Mapping[Entry, float]) -> Doubles:
    base = np.full(len(numbers), 0.01 / len(numbers))
    for entry, frequency in listed.items():
        if entry.term in numbers:
            base[numbers[entry.term]] += frequency
    base[SENTENCE_START] = 0
    return np.asarray(base / base.sum())
