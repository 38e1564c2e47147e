from dataclasses import replace
from itertools import islice

import numpy as np
import pytest

from hmnet.search.decoder import Decoder
from hmnet.search.graph import build_graph
from hmnet.search.lattice import NO_WORD
from hmnet.search.rescoring import rescore
from hmnet.search.settings import SearchSettings
from plain_search import PHONES, all_sentences, random_hmnet, random_network

UNPRUNED = SearchSettings(
    lm_weight=2, word_cost=0.3, pause_cost=0.7, beam=1e4, word_beam=1e4, lattice_beam=1e4, max_active=5000
)


def problem(seed, frames, settings=UNPRUNED, voices=1):
    random = np.random.default_rng(seed)
    hmnet, network = random_hmnet(random, right_context=seed % 2), random_network(random)
    scores = random.normal(40, 6, (frames, voices * hmnet.state_count)).astype(np.float32)
    graph = build_graph(hmnet, voices, 1 / settings.lm_weight)
    return hmnet, network, scores, Decoder(graph, network.language_model(PHONES), settings, range(voices))


def sentences(decoder, lattice):
    return lattice.sentences(lambda labels: " ".join(decoder.language_model.entry(label).term.text for label in labels))


@pytest.mark.parametrize("seed", range(24))
def test_an_unpruned_search_finds_the_best_sentence(seed):
    hmnet, network, scores, decoder = problem(seed, frames=13)
    decoder.advance(scores)
    found = list(islice(sentences(decoder, decoder.finish()), 10))
    expected = all_sentences(hmnet, network, scores, UNPRUNED)

    assert found[0][1] == pytest.approx(min(expected.values()), abs=1e-3)
    assert found[0][1] == pytest.approx(expected[found[0][0]], abs=1e-3)
    assert len({text for text, _ in found}) == len(found) > 1
    assert np.diff([cost for _, cost in found]).min() > -1e-6
    assert all(cost > expected[text] - 1e-3 for text, cost in found)


@pytest.mark.parametrize("seed", range(4))
def test_a_pause_may_end_a_sentence_and_start_the_next(seed):
    settings = UNPRUNED.model_copy(update={"pause_cost": 9, "sentence_pause_cost": 0.2})
    hmnet, network, scores, decoder = problem(seed, 15, settings)
    scores[6:8, :2] += 40  # the pause's states
    decoder.advance(scores)
    _, cost = next(sentences(decoder, decoder.finish()))

    as_one_sentence = all_sentences(hmnet, network, scores, settings.model_copy(update={"sentence_pause_cost": None}))
    assert cost == pytest.approx(min(all_sentences(hmnet, network, scores, settings).values()), abs=1e-3)
    assert cost < min(as_one_sentence.values()) - 0.1


@pytest.mark.parametrize("seed", range(4))
def test_the_best_voice_set_wins(seed):
    hmnet, network, scores, decoder = problem(seed, frames=11, voices=3)
    decoder.advance(scores)
    costs = []
    for own in np.split(scores, 3, axis=1):
        offset = (scores.max(axis=1) - own.max(axis=1)).sum() / UNPRUNED.lm_weight
        costs.append(offset + min(all_sentences(hmnet, network, own, UNPRUNED).values()))
    assert next(sentences(decoder, decoder.finish()))[1] == pytest.approx(min(costs), abs=1e-3)


@pytest.mark.parametrize("seed", range(4))
def test_posteriors_over_any_frame_add_up_to_one(seed):
    *_, scores, decoder = problem(seed, 200, SearchSettings(lm_weight=6))
    decoder.advance(scores)
    lattice = decoder.finish()
    starts, stops = (lattice.node_frames[lattice.arcs[end]] for end in ("source", "target"))
    posteriors = lattice.posteriors()
    assert (posteriors < 0.5).sum() > 20
    assert [posteriors[(starts <= frame) & (frame < stops)].sum() for frame in range(200)] == pytest.approx([1] * 200)


@pytest.mark.parametrize("seed", range(4))
def test_collecting_dead_backpointers_leaves_the_lattice_as_it_was(seed):
    lattices = []
    for block in (300, 7):
        *_, scores, decoder = problem(seed, 300, SearchSettings(lm_weight=6))
        for start in range(0, 300, block):
            decoder.advance(scores[start : start + block])
            decoder.partial_traceback(commit_before=-1)
        lattices.append(decoder.finish().arcs[["source", "target", "label", "start"]].tolist())
    assert lattices[0] == lattices[1]


@pytest.mark.parametrize("seed", range(6))
def test_stable_words_never_change(seed):
    *_, scores, decoder = problem(seed, 600, SearchSettings(lm_weight=12))
    stable = []
    for start in range(0, 600, 10):
        decoder.advance(scores[start : start + 10])
        labels, count, _ = decoder.partial_traceback(decoder.frame - 15)
        assert count >= len(stable)
        assert labels[: len(stable)] == stable
        stable = labels[:count]
    final = [step.label for step in decoder.finish().best_path() if step.label != NO_WORD]
    assert len(stable) > 10
    assert final[: len(stable)] == stable


@pytest.mark.parametrize("seed", range(2))
def test_duration_control_draws_phones_to_their_usual_length(seed):
    hmnet, network, scores, _ = problem(seed, 400)
    graph, spreads = build_graph(replace(hmnet, durations=np.tile([np.log(6), 0.3], (4, 1))), 1, 0.1), []
    for weight in (0, 1):
        decoder = Decoder(
            graph, network.language_model(PHONES), SearchSettings(lm_weight=10, duration_weight=weight), [0]
        )
        decoder.advance(scores)
        words = [step for step in decoder.finish().best_path() if step.label != NO_WORD]
        spreads.append(np.abs(np.log(np.concatenate([np.diff(step.frames) for step in words]) / 6)).mean())
    assert spreads[1] < 0.7 * spreads[0]


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("max_active", [1, 3])
def test_a_full_search_memory_loses_no_utterance(seed, max_active):
    *_, scores, decoder = problem(seed, 2000, UNPRUNED.model_copy(update={"max_active": max_active}))
    decoder.advance(scores)
    path = decoder.finish().best_path()
    assert path[-1].frames[-1] > 1900
    assert [step.frames[0] for step in path[1:]] == [step.frames[-1] for step in path[:-1]]


@pytest.mark.parametrize("seed", range(8))
def test_a_second_pass_finds_the_lattices_best_path_under_its_own_weight(seed):
    *_, scores, first = problem(seed, 40, SearchSettings(lm_weight=2, beam=30, word_beam=30, lattice_beam=30))
    second = problem(seed, 40, first.settings.model_copy(update={"second_weight": 20}))[-1]
    for decoder in (first, second):
        decoder.advance(scores)
    best = {0: (0.0, [])}
    for source, target, label, _, _, cost, lm_cost in first.finish().arcs.tolist():
        arrival = (best[source][0] + lm_cost + (cost - lm_cost) / 10, [*best[source][1], label])
        best[target] = min(best.get(target, arrival), arrival)
    lattice = rescore(second.finish(), second.settings)
    assert next(sentences(second, lattice))[1] == pytest.approx(best[target][0], abs=1e-3)
    assert [s.label for s in lattice.best_path() if s.label != NO_WORD] == [n for n in best[target][1] if n != NO_WORD]
