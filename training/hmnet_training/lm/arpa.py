"""ARPA language models and pronunciation dictionaries, in and out."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from hmnet.errors import InputError
from hmnet.lm.decoding_network import DecodingNetwork
from hmnet.lm.lexicon import Lexicon
from hmnet.lm.ngram import Ngram
from hmnet_training.lm.kneser_ney import join_orders

_NATS = -math.log(10)  # of cost, for each unit of log10 probability
_LEAST_LOG10 = -80  # toolkits write -99 or -inf for "never"
_ROUNDING = 1e-3  # by which a log probability may be above zero
_FIELD = re.compile(r"[^ \t\r]+")  # other spaces, such as U+3000, may be words
_COUNT = re.compile(r"ngram\s+(\d{1,9})\s*=\s*(\d{1,18})")
_SECTION = re.compile(r"\\(\d{1,9})-grams:")


class _Row(NamedTuple):
    """One n-gram of an ARPA file. Costs are in nats."""

    words: list[str]
    cost: float
    backoff: float


class _Count(NamedTuple):
    """How many n-grams of one order the header announces, and where."""

    ngrams: int
    line_number: int


def arpa_words(text: str) -> list[str]:
    """Return the unigrams, without marks such as <s> and <unk>."""
    unigrams = text.rpartition("\\1-grams:")[2].partition("\n\\")[0]
    return re.findall(r"^[ \t]*[^ \t\r\n]+[ \t]+(?!<)([^ \t\r\n]+)", unigrams, re.MULTILINE)


def parse_arpa(text: str, name: str, lexicon: Lexicon) -> Ngram:
    """Read a model over the lexicon's terms. N-grams with other words are left out."""
    numbers = {term.text: number for number, term in enumerate(lexicon.terms())}
    rows = {}
    for row in _rows(text, name):
        if all(word in numbers for word in row.words):
            rows[tuple(numbers[word] for word in row.words)] = row
    unigrams = [ngram for ngram in rows if len(ngram) == 1]
    if len(unigrams) < 3:  # the sentence marks, and a word
        raise InputError(f"{name} is not an ARPA file, or has none of the lexicon's words")

    nodes: dict[tuple[int, ...], int] = {(): 0}
    table = [(-1, 0, 0.0, 0.0)]  # parent, word, cost and back-off
    for ngram in sorted(rows, key=lambda ngram: (len(ngram), ngram)):
        if ngram[:-1] in nodes:
            nodes[ngram] = len(table)
            table.append((nodes[ngram[:-1]], ngram[-1], rows[ngram].cost, rows[ngram].backoff))
    return join_orders(*([column] for column in np.array(table).T))


def _rows(text: str, name: str) -> Iterator[_Row]:
    """Yield the n-grams, and check them against the header."""
    announced: dict[int, _Count] = {}
    found = Counter[int]()
    order = 0
    for number, line in _body(text):
        if section := _SECTION.fullmatch(line):
            order += 1
            if int(section[1]) != order:
                raise InputError(f"{name}, line {number}: expected the {order}-grams, not the {section[1]}-grams")
            if announced and order not in announced:
                raise InputError(f"{name}, line {number}: the header has no count of {order}-grams")
        elif order:
            found[order] += 1
            yield _parse_row(line, order, f"{name}, line {number}")
        elif count := _COUNT.fullmatch(line):
            announced[int(count[1])] = _Count(int(count[2]), number)
    for order, (ngrams, number) in announced.items():
        if found[order] != ngrams:
            raise InputError(
                f"{name}, line {number}: the header counts {ngrams} {order}-grams, but the file has {found[order]}"
            )


def _body(text: str) -> Iterator[tuple[int, str]]:
    """Yield the lines between the data and end marks, with their numbers. Anything may stand outside the marks."""
    started = False
    for number, raw in enumerate(text.split("\n"), 1):
        line = raw.strip(" \t\r")
        if not started:
            started = line == "\\data\\"
        elif line == "\\end\\":
            return
        elif line:
            yield number, line


def _parse_row(line: str, order: int, where: str) -> _Row:
    fields = _FIELD.findall(line)
    words = fields[1 : order + 1]
    try:
        log_probability = max(float(fields[0]), _LEAST_LOG10)
        [log_backoff] = [max(float(field), _LEAST_LOG10) for field in fields[order + 1 :] or ["0"]]
        is_row = len(words) == order and math.isfinite(log_probability + log_backoff)
    except ValueError:
        is_row = False
    if not is_row:
        raise InputError(f"{where}: not a {order}-gram")
    if log_probability > _ROUNDING:
        raise InputError(f"{where}: {fields[0][:20]} is above 0, so it is not the log of a probability")
    if "</s>" in words[:-1]:
        raise InputError(f"{where}: </s> ends a sentence, so no word can follow it")
    return _Row(words, min(log_probability, 0) * _NATS, log_backoff * _NATS)


def export(network: DecodingNetwork, phone_set: Sequence[str]) -> tuple[str, str]:
    """Return a dictionary and an ARPA file."""
    lexicon = network.lexicon
    if network.ngram.leaders is not None:
        raise InputError("a class n-gram has no ARPA form")
    names = _distinct_names(lexicon)
    entries = zip(lexicon.entry_terms.tolist(), lexicon.entries(phone_set), strict=True)
    dictionary = "".join(f"{names[term]} {' '.join(entry.phones)}\n" for term, entry in entries)
    return dictionary, _arpa_text(network.ngram, names)


def _distinct_names(lexicon: Lexicon) -> list[str]:
    """Terms that are written alike are told apart by trailing `~` marks."""
    names = []
    seen = Counter[str]()
    for term in lexicon.terms():
        text = re.sub(r"[\s(#]", "_", term.text)
        names.append(text + "~" * seen[text])
        seen[text] += 1
    return names


def _arpa_text(ngram: Ngram, names: Sequence[str]) -> str:
    written = [""]  # the words of each node
    for parent, word in zip(ngram.parents[1:].tolist(), ngram.words[1:].tolist(), strict=True):
        written.append(f"{written[parent]} {names[word]}" if parent else names[word])
    orders = list(enumerate(ngram.orders(), 1))
    lines = ["\\data\\"]
    lines += [f"ngram {order}={nodes.stop - nodes.start}" for order, nodes in orders]
    for order, nodes in orders:
        lines += ["", f"\\{order}-grams:"]
        rows = zip(written[nodes], ngram.costs[nodes].tolist(), ngram.backoffs[nodes].tolist(), strict=True)
        for words, cost, backoff in rows:
            ending = f"\t{backoff / _NATS:.4f}" if backoff else ""
            lines.append(f"{cost / _NATS:.4f}\t{words}{ending}")
    return "\n".join([*lines, "", "\\end\\", ""])
