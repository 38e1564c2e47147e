"""ARPA language models and pronunciation dictionaries, in and out."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import dropwhile

import numpy as np

from hmnet.errors import InputError
from hmnet.lm.decoding_network import DecodingNetwork
from hmnet.lm.lexicon import Lexicon
from hmnet.lm.ngram import Ngram
from hmnet_training.lm.kneser_ney import join_orders

_NATS = -math.log(10)


def arpa_words(text: str) -> list[str]:
    """Return the unigrams, without marks such as <s> and <unk>."""
    unigrams = text.rpartition("\\1-grams:")[2].partition("\n\\")[0]
    return re.findall(r"^[ \t]*[^ \t\r\n]+[ \t]+(?!<)([^ \t\r\n]+)", unigrams, re.MULTILINE)


def parse_arpa(text: str, name: str, lexicon: Lexicon) -> Ngram:
    """Read a model over the lexicon's terms. N-grams with other words are left out."""
    numbers = {term.text: number for number, term in enumerate(lexicon.terms())}
    orders: list[dict[tuple[int, ...], tuple[float, float]]] = []
    lines = enumerate(text.split("\n"), 1)
    for line_number, line in dropwhile(lambda numbered: numbered[1].strip() != "\\data\\", lines):  # skip any preamble
        fields = re.findall(r"[^ \t\r]+", line)
        if fields and re.fullmatch(r"\\\d+-grams:", fields[0]):
            orders.append({})
        elif fields == ["\\end\\"]:
            break
        elif fields and orders:
            words, backoff = fields[1 : len(orders) + 1], fields[len(orders) + 1 :] or ["0"]
            try:
                [weight] = map(float, backoff)
                costs = (max(min(float(fields[0]), 0), -80) * _NATS, max(weight, -80) * _NATS)
                if len(words) < len(orders) or not math.isfinite(sum(costs)):
                    raise ValueError
            except ValueError:
                raise InputError(f"{name}, line {line_number}: not a {len(orders)}-gram") from None
            if all(word in numbers for word in words):
                orders[-1][tuple(numbers[word] for word in words)] = costs
    if not orders or len(orders[0]) < 3:
        raise InputError(f"{name} is not an ARPA file, or has none of the lexicon's words")

    nodes: dict[tuple[int, ...], int] = {(): 0}
    rows = [(-1, 0, 0.0, 0.0)]
    for order in orders:
        for ngram in sorted(ngram for ngram in order if ngram[:-1] in nodes):
            nodes[ngram] = len(rows)
            rows.append((nodes[ngram[:-1]], ngram[-1], *order[ngram]))
    return join_orders(*([column] for column in np.array(rows).T))


def export(vocabulary: DecodingNetwork, phone_set: Sequence[str]) -> tuple[str, str]:
    """Return a dictionary and an ARPA file. Terms that are written alike are told apart by trailing `~` marks."""
    lexicon, ngram = vocabulary.lexicon, vocabulary.ngram
    if ngram.leaders is not None:
        raise InputError("a class n-gram has no ARPA form")
    names, seen = [], Counter[str]()
    for term in lexicon.terms():
        text = re.sub(r"[\s(#]", "_", term.text)
        names.append(text + "~" * seen[text])
        seen[text] += 1
    entries = zip(lexicon.entry_terms.tolist(), lexicon.entries(phone_set), strict=True)
    dictionary = "".join(f"{names[term]} {' '.join(entry.phones)}\n" for term, entry in entries)

    orders, spelled = ngram.orders(), [""]
    for parent, word in zip(ngram.parents[1:].tolist(), ngram.words[1:].tolist(), strict=True):
        spelled.append(f"{spelled[parent]} {names[word]}" if parent else names[word])
    lines = ["\\data\\", *(f"ngram {n}={nodes.stop - nodes.start}" for n, nodes in enumerate(orders, 1))]
    for n, nodes in enumerate(orders, 1):
        lines += ["", f"\\{n}-grams:"]
        for words, cost, backoff in zip(
            spelled[nodes], ngram.costs[nodes].tolist(), ngram.backoffs[nodes].tolist(), strict=True
        ):
            lines.append(f"{cost / _NATS:.4f}\t{words}" + (f"\t{backoff / _NATS:.4f}" if backoff else ""))
    return dictionary, "\n".join([*lines, "", "\\end\\", ""])
