"""A new model whose language model mixes a user's text into that of an existing one."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from pydantic import ValidationError

from hmnet._util.arrays import Ints
from hmnet._util.textfile import read_text
from hmnet.errors import InputError, explain
from hmnet.lm.decoding_network import DecodingNetwork
from hmnet.lm.lexicon import Lexicon
from hmnet.lm.ngram import Ngram
from hmnet.model.card import Card, Credit
from hmnet.model.loading import load_model, read_arrays
from hmnet.model.model import Model
from hmnet.pipeline.customising import reader_for
from hmnet.text import writing_for
from hmnet.text.terms import Entry, Term
from hmnet_training.jobs import log, workers
from hmnet_training.lm import kneser_ney, mixing
from hmnet_training.lm.text import Text, read_lines
from hmnet_training.lm.vocabulary import sentences, usual_pronunciations
from hmnet_training.publishing import publish

_MOST_NEW_NGRAMS = 500_000


def publish_domain_model(
    text_file: Path, base: Path, name: str, weight: float, words: str | None, models: Path, jobs: int | None
) -> Path:
    model = load_model(base, download=True)
    model.decoding("words")
    described = {
        "name": name,
        "description": f"{model.card.name}, with a language model for {text_file.name}",
        "accuracy": {},
    }
    try:
        sources = (*model.card.sources, Credit(name=text_file.name, licence="the user's own"))
        card = Card.model_validate(dict(model.card) | described | {"sources": sources})
    except ValidationError as error:
        raise InputError(explain(error)) from None
    if name == model.card.name:
        raise InputError("the new model needs a name of its own")
    with workers(jobs):
        text = read_lines(list(dict.fromkeys(read_text(text_file).splitlines())), card.language)
    text = _pronounced(text, model, words)
    vocabulary = mix_domain(model.decoding_networks["words"], card.phones, card.language, text, weight)
    parts = {part: read_arrays(base, part, checksum) for part, checksum in card.files.items() if part != "words"}
    return publish(card, parts | {"words": vocabulary.to_arrays()}, models)


def mix_domain(
    old: DecodingNetwork, phones: Sequence[str], language: str, text: Text, weight: float
) -> DecodingNetwork:
    if old.ngram.leaders is not None:
        raise InputError("the model has a class n-gram, into which text cannot be mixed")
    if not any(entry.phones for entry in text.entries):
        raise InputError("the text has no words that can be read")
    lexicon = Lexicon.build([*old.lexicon.entries(phones), *usual_pronunciations(text.counts())], phones)
    numbers = {term: number for number, term in enumerate(lexicon.terms())}
    general = _renumbered(old.ngram, np.array([numbers[term] for term in old.lexicon.terms()], np.int32))
    every = np.arange(len(numbers), dtype=np.int32)
    base = np.exp(-general.follow(np.zeros_like(every), every)[0]) + 1e-3 / len(every)
    domain = kneser_ney.estimate(
        sentences(text, numbers, writing_for(language)), max(len(general.orders()), 2), base / base.sum()
    )
    mixed = mixing.mix([domain, general], [weight, 1 - weight], len(numbers))
    log.info("%d new terms", lexicon.term_count - old.lexicon.term_count)
    return DecodingNetwork(lexicon, mixing.prune(mixed, len(general.words) + _MOST_NEW_NGRAMS))


def _pronounced(text: Text, model: Model, words: str | None) -> Text:
    """Give the entries the model's own pronunciations where the writing has none, and the user's where given."""
    reader, entries, unreadable = reader_for(model, words), [], []
    for entry in text.entries:
        try:
            if not set((usual := reader.usual_entry(entry)).phones) <= set(model.card.phones):
                raise InputError
            entries.append(usual)
        except InputError:
            entries.append(Entry(Term(entry.term.text), ()))
            unreadable.append(entry.term.text)
    if unreadable:
        log.info(
            "%d words are left out; give their readings with --words: %s", len(unreadable), " ".join(unreadable[:20])
        )
    return Text(entries, text.tokens)


def _renumbered(model: Ngram, numbers: Ints) -> Ngram:
    """Give the words new numbers, and restore the order of the nodes."""
    words, places, order = numbers[model.words], np.zeros(len(model.words), np.int64), [np.zeros(1, np.int64)]
    for nodes in model.orders():
        order.append(nodes.start + np.lexsort((words[nodes], places[model.parents[nodes]])))
        places[order[-1]] = np.arange(nodes.start, nodes.stop)
    moved = np.concatenate(order)
    parents = np.append(-1, places[model.parents[moved[1:]]])
    return kneser_ney.join_orders([parents], [words[moved]], [model.costs[moved]], [model.backoffs[moved]])
