from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

from hmnet import InputError
from hmnet.lm.decoding_network import DecodingNetwork
from hmnet.lm.lexicon import Lexicon, parse_dictionary
from hmnet.text.terms import Entry, Term
from hmnet_training.lm import arpa, mixing
from hmnet_training.lm.classes import build_class_ngram
from hmnet_training.lm.kneser_ney import estimate
from plain_search import PHONES, ngram_table, random_network

SIZE = 30
BASE = np.append(0, np.full(SIZE - 1, 1 / (SIZE - 1)))


def random_text(seed, sentences=300):
    random = np.random.default_rng(seed)
    following = random.dirichlet(np.full(SIZE - 2, 0.15), SIZE)
    tokens = []
    for _ in range(sentences):
        tokens.append(0)
        for _ in range(random.integers(1, 7)):
            tokens.append(2 + random.choice(SIZE - 2, p=following[tokens[-1]]))
        tokens.append(1)
    return np.array(tokens, np.int32)


def assert_normalised(model):
    histories, words = np.divmod(np.arange(len(model.words) * SIZE), SIZE)
    totals = np.exp(-model.follow(histories, words)[0]).reshape(-1, SIZE).sum(axis=1)
    assert totals == pytest.approx(np.ones(len(totals)), abs=1e-4)


@pytest.mark.parametrize(("order", "sentences"), [(1, 300), (3, 300), (4, 2)])
def test_every_history_sums_to_one(order, sentences):
    assert_normalised(estimate(random_text(0, sentences), order, BASE))


def test_a_bigram_follows_the_modified_kneser_ney_formula():
    tokens = random_text(1).tolist()
    pairs = Counter(pair for pair in pairwise(tokens) if pair[1])
    table, n = ngram_table(estimate(np.array(tokens, np.int32), 2, BASE)), Counter(pairs.values())
    discounts = {k: k - (k + 1) * n[1] / (n[1] + 2 * n[2]) * n[k + 1] / n[k] for k in (1, 2, 3)}
    for (history, word), count in pairs.items():
        counts = [c for (h, _), c in pairs.items() if h == history]
        left_over = sum(discounts[min(c, 3)] for c in counts)
        expected = (count - discounts[min(count, 3)] + left_over * np.exp(-table[word,][0])) / sum(counts)
        assert np.exp(-table[history, word][0]) == pytest.approx(expected, rel=1e-4)


def test_a_mixture_serves_both_its_texts_and_survives_pruning():
    texts = [random_text(2), random_text(3)]
    models = [estimate(texts[0], 3, BASE), estimate(texts[1], 2, BASE)]
    mixed, both = mixing.mix(models, [0.5, 0.5], SIZE), np.concatenate(texts)
    assert_normalised(mixed)
    assert mixing.perplexity(mixed, both) < min(mixing.perplexity(model, both) for model in models)
    assert mixing.best_weights(models, texts[1])[1] > 0.8

    pruned = [mixing.prune(mixed, size) for size in (400, 100, 0)]
    for model, size in zip(pruned, (400, 100, 0), strict=True):
        assert_normalised(model)
        assert size - 5 <= len(model.words) - SIZE - 1 <= size
    assert np.diff([mixing.perplexity(model, both) for model in (mixed, *pruned)]).min() > 0


def test_a_class_ngram_joins_what_a_bigram_cannot_see_across():
    """After 2 comes 4 and then 5; after 3 comes 4 and then 6."""
    random = np.random.default_rng(0)
    lexicon = Lexicon.build([Entry(Term(f"w{n:02}"), ("a",) * n) for n in range(2, SIZE)], PHONES)

    def text(sentences):
        starts = random.integers(2, 4, sentences)
        return np.array(
            [token for start in starts for token in (0, *random.integers(7, SIZE, 2), start, 4, start + 3, 1)], np.int32
        )

    vocabulary = DecodingNetwork.from_arrays(
        build_class_ngram(lexicon, text(2000), text(200), PHONES, " ", 10_000).to_arrays(), 4
    )
    assert any(term.text.count(" ") and "w04" in term.text for term in vocabulary.lexicon.terms())
    terms = vocabulary.lexicon.term_count
    histories, words = np.divmod(np.arange(terms * terms), terms)
    totals = np.exp(-vocabulary.ngram.follow(histories + 1, words)[0]).reshape(terms, terms).sum(axis=1)
    assert totals == pytest.approx(np.ones(terms), abs=0.04)


def test_arpa_and_dictionary_come_back_as_they_were_exported():
    network = random_network(np.random.default_rng(0))
    dictionary, text = arpa.export(network, PHONES)
    lexicon = Lexicon.build(parse_dictionary(dictionary, "d"), PHONES)
    ngram = arpa.parse_arpa("A preamble that mentions\n\\1-grams:\np w\n" + text.replace("\n", "\r\n"), "lm", lexicon)
    assert lexicon.entries(PHONES) == network.lexicon.entries(PHONES)
    stored = DecodingNetwork.from_arrays(DecodingNetwork(lexicon, ngram).to_arrays(), len(PHONES)).ngram
    expected = {
        words: pytest.approx(costs, abs=0.04) for words, costs in ngram_table(network.ngram).items() if words != (0,)
    }
    assert {words: costs for words, costs in ngram_table(stored).items() if words != (0,)} == expected


ARPA = r"""\data\
ngram 1=3
ngram 2=2

\1-grams:
-99 <s> -0.3
-0.5 </s>
-0.2 yes -0.3

\2-grams:
-0.3 <s> yes
-0.1 yes </s>

\end\
"""


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("-0.2 yes", "likely yes", "line 8: not a 1-gram"),
        ("-0.2 yes", "nan yes", "line 8: not a 1-gram"),
        ("-0.2 yes", "0.6 yes", "line 8: 0.6 is above 0"),
        ("-0.3 <s> yes", "-0.3 <s>", "line 11: not a 2-gram"),
        ("yes </s>", "</s> yes", "line 12: </s> ends a sentence"),
        ("ngram 2=2", "ngram 2=7", "line 3: the header counts 7 2-grams, but the file has 2"),
        ("-0.1 yes </s>\n\n\\end\\", "", "line 3: the header counts 2 2-grams, but the file has 1"),
        ("ngram 2=2", "", "line 10: the header has no count of 2-grams"),
        ("2-grams:", "3-grams:", "line 10: expected the 2-grams"),
        ("data", "hello", "is not an ARPA file"),
    ],
)
def test_a_faulty_arpa_file_is_named_with_its_line(right, wrong, message):
    lexicon = Lexicon.build([Entry(Term("yes"), ("a",))], PHONES)
    assert len(arpa.parse_arpa(ARPA, "my.lm", lexicon).words) == 6
    with pytest.raises(InputError, match=f"my.lm,? {message}"):
        arpa.parse_arpa(ARPA.replace(right, wrong), "my.lm", lexicon)
