"""A recipe's vocabularies: its words, and its loop of phones."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from hmnet._util.textfile import read_text
from hmnet.errors import InputError
from hmnet.lm.decoding_network import DecodingNetwork
from hmnet.lm.lexicon import Lexicon
from hmnet.lm.word_ends import plain_phones
from hmnet.model.loading import load_decoding_network, read_card
from hmnet.options import Unit
from hmnet.text.terms import PAUSE, Entry, Term
from hmnet_training.corpus.pronouncer import Pronouncer
from hmnet_training.corpus.utterance import Utterance
from hmnet_training.jobs import Workspace
from hmnet_training.lm.arpa import arpa_words, parse_arpa
from hmnet_training.lm.domain import mix_domain
from hmnet_training.lm.lessons import lessons
from hmnet_training.lm.text import BREAK, Text, read_lines
from hmnet_training.lm.vocabulary import as_phones, build_pair_grammar, build_words, listed_frequencies
from hmnet_training.material import Material
from hmnet_training.publishing import Published
from hmnet_training.recipe import Recipe

_FOREIGN = re.compile("[ -~]")  # in a list of Japanese words: English, and digits that the list has masked
_TERMS_FOR_PHONES = 1_000_000  # of each text; more does not help so small a vocabulary
_OWN_SHARE = 0.4  # of the user's text, beside the vocabulary of the model that training starts from


def build_vocabularies(
    work: Workspace,
    recipe: Recipe,
    corpora: Path,
    material: Material,
    phone_set: Sequence[str],
    init: Published | None,
    lender: Published | None,
) -> dict[Unit, DecodingNetwork]:
    if lender:
        if not (borrowed := _vocabularies_of(lender, recipe.language, phone_set)):
            raise InputError(f"{recipe.words.borrowed} has another language or other phones than the speech")
        return borrowed
    inherited = _vocabularies_of(init, recipe.language, phone_set) if init and recipe.network else {}
    words, pronouncer = recipe.words, material.pronouncer

    def read(lines: Sequence[str]) -> Text:
        text = work.step(read_lines, list(dict.fromkeys(lines)), recipe.language)
        return _pronounced(text, pronouncer, set(phone_set))

    spoken, written = [u.text for u in material.train], [read_text(corpora / path).splitlines() for path in words.texts]
    texts, held_out = [read(lines) for lines in (spoken, *written)], read([u.text for u in material.dev])
    heard = [variant for entry in texts[0].entries for variant in pronouncer.variants(entry)]
    given = [entry for entry in (*pronouncer.dictionary(), *heard) if set(entry.phones) <= set(phone_set)]
    vocabularies: dict[Unit, DecodingNetwork] = {}
    if words.arpa:
        vocabularies["words"] = _read_arpa(corpora / words.arpa, pronouncer, phone_set)
    elif given and "words" in inherited and not (words.lexicon or words.rules):
        own = read([line for lines in (spoken, *written) for line in lines])
        vocabularies["words"] = work.step(mix_domain, inherited["words"], phone_set, recipe.language, own, _OWN_SHARE)
    elif given:
        listed = dict.fromkeys(given if words.lexicon else (), 1e-7)
        if words.least_frequency:
            frequencies = _general_frequencies(recipe.language)
            wanted = [f * (f >= words.least_frequency and not _FOREIGN.search(word)) for word, f in frequencies.items()]
            general = listed_frequencies(read(list(frequencies)), wanted)
            listed |= {entry: frequency for entry, frequency in general.items() if frequency and entry.phones}
        taught = lessons(texts, listed, pronouncer.writing) if words.lessons else None
        settings = (recipe.language, phone_set, words.order, words.size, words.kind)
        variants = given if pronouncer.writing.separator or words.lexicon else []
        vocabularies["words"] = work.step(build_words, texts, listed, variants, held_out, *settings, taught)

    sounds = [_phone_text(material.train, texts[0]), *(as_phones(text, _TERMS_FOR_PHONES) for text in texts[1:])]
    if recipe.phones.kind == "pairs":
        vocabularies["phones"] = build_pair_grammar(sounds[0], phone_set)
    elif "phones" not in inherited:
        loop = (phone_set, recipe.phones.order, recipe.phones.size)
        vocabularies["phones"] = work.step(build_words, sounds, {}, [], _phone_text(material.dev, held_out), "", *loop)
    return inherited | vocabularies


def _vocabularies_of(model: Published, language: str, phone_set: Sequence[str]) -> dict[Unit, DecodingNetwork]:
    card = read_card(model.folder)
    fits = (card.language, plain_phones(card.phones)) == (language, tuple(phone_set))
    return {unit: load_decoding_network(model.folder, card, unit) for unit in card.units if fits}


def _read_arpa(path: Path, pronouncer: Pronouncer, phone_set: Sequence[str]) -> DecodingNetwork:
    """The lexicon is those of the file's words that can be said."""
    text, writing, entries = read_text(path), pronouncer.writing, []
    for word in arpa_words(text):
        parts = [] if writing.separator else writing.read(word)
        phones = tuple(phone for part in parts for phone in part.phones) if all(p.phones for p in parts) else ()
        term = Term(word, "".join(part.term.reading for part in parts))
        entries += [
            Entry(term, own) for _, own in pronouncer.variants(Entry(term, phones)) if set(own) <= set(phone_set)
        ]
    lexicon = Lexicon.build(entries, phone_set)
    return DecodingNetwork(lexicon, parse_arpa(text, str(path), lexicon))


def _pronounced(text: Text, pronouncer: Pronouncer, phones: set[str]) -> Text:
    """Give each entry its usual pronunciation, or none if the model could not say it."""
    usual = ((pronouncer.variants(entry) or [entry])[0] for entry in text.entries)
    entries = [entry if phones.issuperset(entry.phones) else Entry(entry.term, ()) for entry in usual]
    numbers = {entry: number for number, entry in enumerate(dict.fromkeys(entries))}
    return Text(list(numbers), np.array([*(numbers[entry] for entry in entries), BREAK], np.int32)[text.tokens])


def _phone_text(utterances: Sequence[Utterance], read: Text) -> Text:
    """Use the given phones if most utterances have them, and otherwise those of the text."""
    given = [tuple(phone for phone in u.phones if phone != PAUSE) for u in utterances if u.phones]
    if 2 * len(given) <= len(utterances):
        return as_phones(read, _TERMS_FOR_PHONES)
    tokens = np.array([token for number in range(len(given)) for token in (number, BREAK)], np.int32)
    return as_phones(Text([Entry(Term(""), phones) for phones in given], tokens), len(tokens))


def _general_frequencies(language: str) -> dict[str, float]:
    try:
        import wordfreq
    except ImportError:
        raise InputError("words.least_frequency needs wordfreq: in hmnet's folder, pip install '.[train]'") from None
    frequencies: dict[str, float] = wordfreq.get_frequency_dict(language, "large")
    return frequencies
