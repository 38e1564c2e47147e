"""A recipe's vocabularies: its words, and its loop of phones."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from hmnet.errors import InputError
from hmnet.language.language import Vocabulary
from hmnet.language.lexicon import PAUSE, Entry, Lexicon, Term
from hmnet.options import Unit
from hmnet.textfile import read_text
from hmnet_training.corpus.manifest import Utterance
from hmnet_training.corpus.pronouncer import Pronouncer
from hmnet_training.jobs import Workspace
from hmnet_training.lm.arpa import parse_arpa
from hmnet_training.lm.text import BREAK, Text, read_lines
from hmnet_training.lm.vocabulary import as_phones, build_words, listed_frequencies
from hmnet_training.recipe import Recipe

_FOREIGN = re.compile("[ -~]")  # in a list of Japanese words: English, and digits that the list has masked
_TERMS_FOR_PHONES = 1_000_000  # of each text; more does not help so small a vocabulary


def build_vocabularies(
    work: Workspace,
    recipe: Recipe,
    corpora: Path,
    dictionary: Sequence[Entry],
    phone_set: Sequence[str],
    train: Sequence[Utterance],
    dev: Sequence[Utterance],
) -> dict[Unit, Vocabulary]:
    language, words = recipe.language, recipe.words
    pronouncer = Pronouncer(language, dictionary)

    def read(lines: Sequence[str]) -> Text:
        return _pronounced(work.step(read_lines, list(dict.fromkeys(lines)), language), pronouncer, set(phone_set))

    transcripts, held_out = read([u.text for u in train]), read([u.text for u in dev])
    texts = [transcripts, *(read(read_text(corpora / path).splitlines()) for path in words.texts)]
    vocabularies: dict[Unit, Vocabulary] = {}
    sayable = [entry for entry in dictionary if set(entry.phones) <= set(phone_set)]
    if words.arpa:
        lexicon = Lexicon.build(sayable or [entry for entry in transcripts.entries if entry.phones], phone_set)
        vocabularies["words"] = Vocabulary(
            lexicon, parse_arpa(read_text(corpora / words.arpa), str(words.arpa), lexicon)
        )
    elif transcripts.entries:
        listed = dict.fromkeys(sayable, 1e-7)
        if words.least_frequency:
            frequencies = _general_frequencies(language)
            wanted = [f * (f >= words.least_frequency and not _FOREIGN.search(word)) for word, f in frequencies.items()]
            general = listed_frequencies(read(list(frequencies)), wanted)
            listed |= {entry: frequency for entry, frequency in general.items() if frequency and entry.phones}
        settings = (language, phone_set, words.order, words.size, words.kind)
        vocabularies["words"] = work.step(build_words, texts, listed, held_out, *settings)

    spoken = [_given_phones(train) or as_phones(transcripts, _TERMS_FOR_PHONES)]
    spoken += [as_phones(text, _TERMS_FOR_PHONES) for text in texts[1:]]
    held_out = _given_phones(dev) or as_phones(held_out, _TERMS_FOR_PHONES)
    vocabularies["phones"] = work.step(
        build_words, spoken, {}, held_out, "", phone_set, recipe.phones.order, recipe.phones.size
    )
    return vocabularies


def _pronounced(text: Text, pronouncer: Pronouncer, phones: set[str]) -> Text:
    """Give each entry its usual pronunciation, or none if the model could not say it."""
    usual = ((pronouncer.variants(entry) or [entry])[0] for entry in text.entries)
    entries = [entry if phones.issuperset(entry.phones) else Entry(entry.term, ()) for entry in usual]
    numbers = {entry: number for number, entry in enumerate(dict.fromkeys(entries))}
    return Text(list(numbers), np.array([*(numbers[entry] for entry in entries), BREAK], np.int32)[text.tokens])


def _given_phones(utterances: Sequence[Utterance]) -> Text | None:
    if not utterances or not all(utterance.phones for utterance in utterances):
        return None
    entries = [Entry(Term(""), tuple(phone for phone in u.phones if phone != PAUSE)) for u in utterances]
    tokens = np.array([token for number in range(len(entries)) for token in (number, BREAK)], np.int32)
    return as_phones(Text(entries, tokens), len(tokens))


def _general_frequencies(language: str) -> dict[str, float]:
    try:
        import wordfreq
    except ImportError:
        raise InputError("words.least_frequency needs wordfreq: in hmnet's folder, pip install '.[train]'") from None
    frequencies: dict[str, float] = wordfreq.get_frequency_dict(language, "large")
    return frequencies
