"""A recipe's vocabularies: its words, and its loop of phones."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from hmnet._util.textfile import read_text
from hmnet.errors import InputError
from hmnet.lm.decoding_network import DecodingNetwork
from hmnet.lm.lexicon import Lexicon
from hmnet.lm.word_ends import plain_phones
from hmnet.model.loading import load_decoding_network, read_card
from hmnet.options import Unit
from hmnet.text.terms import Entry, Term
from hmnet_training.corpus.pronouncer import Pronouncer
from hmnet_training.jobs import Workspace
from hmnet_training.lm.arpa import arpa_words, parse_arpa
from hmnet_training.lm.domain import mix_domain
from hmnet_training.lm.phone_loop import as_phones, build_pair_grammar, spoken_phones
from hmnet_training.lm.settings import PhoneLoop
from hmnet_training.lm.sources import TextReader
from hmnet_training.lm.spelling import spelling_text
from hmnet_training.lm.templates import generate
from hmnet_training.lm.text import Text
from hmnet_training.lm.vocabulary import Ingredients, WeightedText, build_words
from hmnet_training.lm.word_classes import members_of
from hmnet_training.material import Material
from hmnet_training.publishing import Published
from hmnet_training.recipe import Recipe

_OWN_SHARE = 0.4  # of the user's text, beside the vocabulary of the model that training starts from
_DICTIONARY_FREQUENCY = 1e-7  # of a word that only the lexicon's file has


def build_vocabularies(
    work: Workspace,
    recipe: Recipe,
    corpora: Path,
    material: Material,
    phone_set: Sequence[str],
    init: Published | None,
    lender: Published | None,
) -> dict[Unit, DecodingNetwork]:
    """Return a decoding network for each unit. Speech that has phones but no text gives none for words."""
    if lender:
        borrowed = _networks_of(lender, recipe.language, phone_set)
        if not borrowed:
            raise InputError(f"{recipe.words.borrowed} has another language or other phones than the speech")
        return borrowed
    networks = _networks_of(init, recipe.language, phone_set) if init and recipe.network else {}
    reader = TextReader(work, recipe.words, corpora, material.pronouncer, phone_set)
    if words := build_word_network(reader, material, networks.get("words")):
        networks["words"] = words
    if recipe.phones.kind == "pairs" or "phones" not in networks:
        networks["phones"] = _build_phone_network(reader, material, recipe.phones)
    return networks


def build_word_network(
    reader: TextReader, material: Material, inherited: DecodingNetwork | None = None
) -> DecodingNetwork | None:
    words = reader.words
    pronouncer = reader.pronouncer
    if words.arpa:
        return _read_arpa(reader.corpora / words.arpa, pronouncer, reader.phone_set)
    lines = [utterance.text for utterance in material.train]
    transcripts = reader.transcripts(lines)
    spoken = [variant for entry in transcripts.entries for variant in pronouncer.variants(entry)]
    given = _sayable([*pronouncer.dictionary(), *spoken], reader.phone_set)
    if not given:
        return None
    if inherited and not (words.lexicon or words.rules):
        own = reader.transcripts(lines + [line for source in words.texts for line in reader.lines_of(source)])
        return reader.work.step(mix_domain, inherited, reader.phone_set, pronouncer.language, own, _OWN_SHARE)
    dev_lines = [utterance.text for utterance in (*material.dev, *reader.more_dev())]
    dev = reader.transcripts(dev_lines + reader.held_out_lines())
    ingredients = _gather_ingredients(reader, transcripts, dev, given)
    return reader.work.step(
        build_words, ingredients, pronouncer.language, reader.phone_set, words.order, words.size, words.kind
    )


def _gather_ingredients(reader: TextReader, transcripts: Text, dev: Text, given: Sequence[Entry]) -> Ingredients:
    """`given` is the pronunciations of the dictionary's words and the transcripts'."""
    words = reader.words
    writing = reader.pronouncer.writing
    texts = [transcripts, *(reader.written(source) for source in words.texts if not source.weight)]
    weighted = [WeightedText(reader.written(source), source.weight) for source in words.texts if source.weight]
    if words.transcript_weight:
        weighted.append(WeightedText(transcripts, words.transcript_weight))
    listed = dict.fromkeys(given if words.lexicon else (), _DICTIONARY_FREQUENCY)
    if words.least_frequency:
        listed |= reader.general_frequencies(words.least_frequency)

    frequencies = {entry.term: frequency for entry, frequency in listed.items()}
    classes = {name: members_of(own, reader.corpora, frequencies, writing) for name, own in words.classes.items()}
    for generated in words.generated:
        text = reader.work.step(generate, generated, words, classes, reader.pronouncer.language)
        weighted.append(WeightedText(reader.pronounced(text).run_together(words.run_together), generated.weight))
    if words.spelling:
        weighted.append(WeightedText(spelling_text(texts, listed, writing), words.spelling_weight))

    variants = list(given) if writing.separator or words.lexicon else []
    variants += [entry for members in classes.values() for member in members for entry in member.entries]
    variants += _other_pronunciations(reader, texts)
    return Ingredients(texts, dev, weighted, listed, _sayable(variants, reader.phone_set))


def _other_pronunciations(reader: TextReader, texts: Sequence[Text]) -> Iterator[Entry]:
    """Apply the recipe's `other_readings` to the commonest term that is written in each way."""
    readings = reader.words.other_readings
    uses = Counter[Term]()
    for text in texts if readings else ():
        uses.update({entry.term: count for entry, count in text.counts().items() if entry.term.text in readings})
    commonest = {term.text: term for term, _ in reversed(uses.most_common())}
    for written, term in commonest.items():
        for reading in readings[written]:
            yield from (Entry(term, phones) for phones in reader.pronouncer.writing.pronounce(reading))


def _build_phone_network(reader: TextReader, material: Material, loop: PhoneLoop) -> DecodingNetwork:
    train, dev = (
        spoken_phones(speech, reader.transcripts([utterance.text for utterance in speech]))
        for speech in (material.train, material.dev)
    )
    if loop.kind == "pairs":
        return build_pair_grammar(train, reader.phone_set)
    written = [as_phones(reader.written(source)) for source in reader.words.texts]
    return reader.work.step(
        build_words, Ingredients([train, *written], dev), "", reader.phone_set, loop.order, loop.size
    )


def _networks_of(model: Published, language: str, phone_set: Sequence[str]) -> dict[Unit, DecodingNetwork]:
    """Return a model's decoding networks, or none if its language or its phones differ."""
    card = read_card(model.folder)
    if card.language != language or plain_phones(card.phones) != tuple(phone_set):
        return {}
    return {unit: load_decoding_network(model.folder, card, unit) for unit in card.units}


def _read_arpa(path: Path, pronouncer: Pronouncer, phone_set: Sequence[str]) -> DecodingNetwork:
    """The lexicon is those of the file's words that can be said."""
    text = read_text(path)
    writing = pronouncer.writing
    entries = []
    for word in arpa_words(text):
        parts = [] if writing.separator else writing.read(word)
        term = Term(word, "".join(part.term.reading for part in parts))
        is_readable = all(part.phones for part in parts)
        phones = tuple(phone for part in parts for phone in part.phones) if is_readable else ()
        entries += [Entry(term, variant.phones) for variant in pronouncer.variants(Entry(term, phones))]
    lexicon = Lexicon.build(_sayable(entries, phone_set), phone_set)
    return DecodingNetwork(lexicon, parse_arpa(text, str(path), lexicon))


def _sayable(entries: Iterable[Entry], phone_set: Sequence[str]) -> list[Entry]:
    phones = set(phone_set)
    return [entry for entry in entries if phones.issuperset(entry.phones)]
