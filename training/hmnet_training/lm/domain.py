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
from hmnet.model.loading import find_file, load_model, read_arrays
from hmnet.model.model import Model
from hmnet.pipeline.customising import added_words_for, reader_for
from hmnet.text import writing_for
from hmnet.text.terms import Entry, Term
from hmnet_training.jobs import log, workers
from hmnet_training.lm import kneser_ney, mixing
from hmnet_training.lm.listed_words import read_with_words
from hmnet_training.lm.text import Text
from hmnet_training.lm.vocabulary import sentences, usual_pronunciations
from hmnet_training.publishing import check_name_is_free, publish

_MOST_NEW_NGRAMS = 500_000
_UNIFORM_SHARE = 1e-3  # of the unigrams that the domain backs off to, so that its new words have some
_MOST_NAMED = 20  # unreadable words in the log


def publish_domain_model(
    text_file: Path,
    base: Path,
    name: str,
    weight: float,
    words: str | None,
    models: Path,
    jobs: int | None,
    *,
    force: bool = False,
) -> Path:
    if not force:
        check_name_is_free(name, models)  # before the work; publishing checks again
    model = load_model(base, download=True)
    model.decoding("words")  # refuses a model of phones alone
    card = _domain_card(model.card, name, text_file.name)
    listed = [entry for entry, _ in added_words_for(model, words)]
    lines = list(dict.fromkeys(read_text(text_file).splitlines()))
    with workers(jobs):
        text = _pronounced(read_with_words(lines, listed, card.writing_code), model, words)
    network = mix_domain(model.decoding_networks["words"], card.phones, card.writing_code, text, weight, listed)
    parts = {part: read_arrays(base, part, checksum) for part, checksum in card.files.items() if part != "words"}
    copies = [find_file(base, *file) for other in card.other_languages for file in other.files.items()]
    return publish(card, parts | {"words": network.to_arrays()}, models, copies=copies, replace=force)


def mix_domain(
    old: DecodingNetwork,
    phones: Sequence[str],
    language: str,
    text: Text,
    weight: float,
    variants: Sequence[Entry] = (),
) -> DecodingNetwork:
    """Mix an n-gram of the text into the old one. `variants` are pronunciations to keep, however rare."""
    if old.ngram.leaders is not None:
        raise InputError("the model has a class n-gram, into which text cannot be mixed")
    if not any(entry.phones for entry in text.entries):
        raise InputError("the text has no words that can be read")
    lexicon = Lexicon.build([*old.lexicon.entries(phones), *usual_pronunciations(text.counts()), *variants], phones)
    numbers = {term: number for number, term in enumerate(lexicon.terms())}
    general = _renumbered(old.ngram, np.array([numbers[term] for term in old.lexicon.terms()], np.int32))
    every = np.arange(len(numbers), dtype=np.int32)
    unigram_costs, _ = general.follow(np.zeros_like(every), every)
    base = np.exp(-unigram_costs) + _UNIFORM_SHARE / len(every)
    order = max(len(general.orders()), 2)
    domain = kneser_ney.estimate(sentences(text, numbers, writing_for(language)), order, base / base.sum())
    mixed = mixing.mix([domain, general], [weight, 1 - weight], len(numbers))
    log.info("%d new terms", lexicon.term_count - old.lexicon.term_count)
    return DecodingNetwork(lexicon, mixing.prune(mixed, len(general.words) + _MOST_NEW_NGRAMS))


def _domain_card(base: Card, name: str, text_name: str) -> Card:
    if name == base.name:
        raise InputError("the new model needs a name of its own")
    try:
        changes = {
            "name": name,
            "description": f"{base.name}, with a language model for {text_name}",
            "accuracy": {},
            "sources": (*base.sources, Credit(name=text_name, licence="the user's own")),
        }
        return Card.model_validate(dict(base) | changes)
    except ValidationError as error:
        raise InputError(explain(error)) from None


def _pronounced(text: Text, model: Model, words: str | None) -> Text:
    """Give the entries the model's own pronunciations where the writing has none, and the user's where given."""
    reader = reader_for(model, words)
    phones = set(model.card.phones)
    entries = []
    unreadable = []
    for entry in text.entries:
        try:
            usual = reader.usual_entry(entry)
        except InputError:
            usual = None
        if usual and phones.issuperset(usual.phones):
            entries.append(usual)
        else:
            entries.append(Entry(Term(entry.term.text), ()))
            unreadable.append(entry.term.text)
    if unreadable:
        named = " ".join(unreadable[:_MOST_NAMED])
        log.info("%d words are left out; give their readings with --words: %s", len(unreadable), named)
    return Text(entries, text.tokens)


def _renumbered(model: Ngram, numbers: Ints) -> Ngram:
    """Give the words new numbers, and restore the order of the nodes."""
    words = numbers[model.words]
    new_places = np.zeros(len(words), np.int64)
    old_places = np.zeros(len(words), np.int64)
    for nodes in model.orders():
        old_places[nodes] = nodes.start + np.lexsort((words[nodes], new_places[model.parents[nodes]]))
        new_places[old_places[nodes]] = np.arange(nodes.start, nodes.stop)
    parents = np.append(-1, new_places[model.parents[old_places[1:]]])
    return kneser_ney.join_orders(
        [parents], [words[old_places]], [model.costs[old_places]], [model.backoffs[old_places]]
    )
