"""The search's oracle: try every sentence, and run a plain Viterbi on each."""

from functools import cache

import numpy as np

from hmnet.acoustic.topology import HMnet
from hmnet.lm.decoding_network import DecodingNetwork
from hmnet.lm.lexicon import SENTENCE_END, SENTENCE_START, Lexicon
from hmnet.text.terms import Entry, Term
from hmnet_training.lm.kneser_ney import estimate

PHONES = ("-", "a", "b", "c")


def random_hmnet(random, right_context):
    """Paths of two to four states; those of three or four may skip."""
    size, states = len(PHONES), 12
    table = random.integers(2, states, (size, size, size if right_context else 1, 4))
    table = np.where(np.arange(4) < random.integers(3, 5, (*table.shape[:3], 1)), table, -1)
    table = np.broadcast_to(table, (size, size, size, 4)).copy()
    table[:, 0] = 0, 1, -1, -1
    transitions = np.log(random.dirichlet([3, 3, 1], states)).astype(np.float32)
    transitions[:2, 2] = -np.inf
    return HMnet.from_table(table, transitions)


def random_network(random):
    """It has homophones, a word within another, a one-phone word and a word with two pronunciations."""
    spellings = [("x", "ab"), ("y", "ab"), ("z", "abc"), ("u", "c"), ("v", "ba"), ("v", "cca")]
    lexicon = Lexicon.build([Entry(Term(text), tuple(phones)) for text, phones in spellings], PHONES)
    sentences = [[SENTENCE_START, *random.integers(2, lexicon.term_count, 3), SENTENCE_END] for _ in range(8)]
    base = np.append(0, np.full(lexicon.term_count - 1, 1 / (lexicon.term_count - 1)))
    return DecodingNetwork(lexicon, estimate(np.concatenate(sentences).astype(np.int32), 3, base))


def path_costs(hmnet, path, scores):
    """Return the cost of playing a path from each frame to each later one."""
    states, frames = path[path >= 0], len(scores)
    costs = np.full((frames + 1, frames + 1), np.inf)
    for start in range(frames):
        arriving = np.append(0.0, np.full(len(states) + 1, np.inf))
        for frame in range(start, frames):
            here, arriving = arriving[: len(states)] - scores[frame, states], np.full(len(states) + 2, np.inf)
            for place, state in enumerate(states):
                for move in range(3):
                    arriving[place + move] = min(arriving[place + move], here[place] - hmnet.transitions[state, move])
            costs[start, frame + 1] = arriving[len(states)]
    return costs


def ngram_table(ngram):
    table, spelled = {(): (0.0, 0.0)}, [()]
    for parent, word, cost, backoff in zip(
        ngram.parents[1:], ngram.words[1:], ngram.costs[1:], ngram.backoffs[1:], strict=True
    ):
        spelled.append((*spelled[parent], int(word)))
        table[spelled[-1]] = (float(cost), float(backoff))
    return table


def sentence_cost(table, words):
    """As in a WFST, a path may back off although the n-gram exists; only the end of the sentence is exact."""

    def ways(history, word):
        cost = 0.0
        for start in range(len(history) + 1):
            if (ngram := (*history[start:], word)) in table:
                yield ngram[-2:], cost + table[ngram][0]
            cost += table.get(history[start:], (0, 0))[1]

    if SENTENCE_END in words:
        end = words.index(SENTENCE_END)
        return sentence_cost(table, words[:end]) + sentence_cost(table, words[end + 1 :])

    reached = {(SENTENCE_START,): 0.0}
    for word in words:
        options = [(cost + step, after) for history, cost in reached.items() for after, step in ways(history, word)]
        reached = {after: cost for cost, after in sorted(options, reverse=True)}
    return min(cost + next(ways(history, SENTENCE_END))[1] for history, cost in reached.items())


def all_sentences(hmnet, network, scores, settings):
    """Return the least cost of every sentence that fits the frames, by its words' texts."""
    lexicon, table, delay = network.lexicon, ngram_table(network.ngram), hmnet.uses_right_context
    relative, found = scores - scores.max(axis=1, keepdims=True), {}
    entries = [
        (int(term), tuple(map(PHONES.index, entry.phones)))
        for term, entry in zip(lexicon.entry_terms, lexicon.entries(PHONES), strict=True)
    ]

    @cache
    def played(triphone):
        return path_costs(hmnet, hmnet.paths[hmnet.triphones[triphone]], relative) / settings.lm_weight

    def extend(words, phones, ends):
        if not delay or (phones[-1] == 0 and len(phones) > 2):
            text = " ".join(lexicon.term(word).text for word in words if word != SENTENCE_END)
            found[text] = min(found.get(text, np.inf), ends[-1] + sentence_cost(table, words))
        if delay and phones[-2:] == (0, 0) and len(phones) > 2:
            return
        steps = [(term, spelling, settings.word_cost) for term, spelling in entries]
        steps.append((None, (0,), settings.pause_cost))
        if settings.sentence_pause_cost is not None and words and words[-1] != SENTENCE_END:
            steps.append((SENTENCE_END, (0,), settings.sentence_pause_cost))
        for term, spelling, cost in steps:
            longer, costs = phones, ends + cost
            for phone in spelling:
                longer += (phone,)
                costs = (costs[:, None] + played(longer[-3:] if delay else (*longer[-2:], 0))).min(axis=0)
            if np.isfinite(costs).any():
                extend(words if term is None else (*words, term), longer, costs)

    extend((), (0, 0), np.append(0, np.full(len(scores), np.inf)))
    return {text: cost for text, cost in found.items() if np.isfinite(cost)}
