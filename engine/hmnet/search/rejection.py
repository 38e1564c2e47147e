"""Telling when speech is no sentence of a grammar.

A path's acoustic costs count from each frame's best state, so they say how well it fits as well as which path is
best. The constants were set on development speech, and are the same for all models.
"""

import numpy as np

from hmnet.search.lattice import NO_WORD, Lattice, Step

# The threshold is a cost per phone. A few phones tell less than many, so a sentence may cost as much as if it had
# this share more of them, up to a number.
_EXTRA_SHARE = 0.25
_MOST_EXTRA_PHONES = 4
# Nats for each frame of speech that a pause covers, at most. A breath or a laugh can cost several times as much.
_MOST_FOR_HIDDEN_FRAME = 1.5
_MISRECOGNISED_SYLLABLE = 15  # nats
_SHORTEST_SOUND = 0.05  # seconds


def is_outside_grammar(lattice: Lattice, threshold: float, noise_cost: float) -> bool:
    """Tell whether the best path must not be the result. The other arguments come from the model's card."""
    words = [step for step in lattice.best_path() if step.label != NO_WORD]
    pause_cost = sum(lattice.pause_discounts)  # of taking it all for a pause, above the floor
    if not words:
        return pause_cost > noise_cost / 2
    if not lattice.complete:
        return True

    phones = sum(len(word.costs) for word in words)
    limit = threshold * (phones + min(_EXTRA_SHARE * phones, _MOST_EXTRA_PHONES))
    if sum(sum(word.costs) for word in words) + _hidden_speech_cost(lattice, words) <= limit:
        return False
    if lattice.unfloored_cost is None:
        return True
    # A short answer may have one syllable misrecognised, if it still fits far better than a pause does.
    return lattice.unfloored_cost > min(limit + _MISRECOGNISED_SYLLABLE, pause_cost / 2)


def is_silence(lattice: Lattice, noise_cost: float) -> bool:
    """Tell whether a pause fits nearly all of a grammar's segment. Its best path has words all the same."""
    return sum(lattice.pause_discounts) < _SHORTEST_SOUND * noise_cost


def _hidden_speech_cost(lattice: Lattice, words: list[Step]) -> float:
    """Return a cost for the sound outside the words that is no silence."""
    costs = np.minimum(lattice.pause_discounts, _MOST_FOR_HIDDEN_FRAME)
    for word in words:
        costs[word.frames[0] : word.frames[-1]] = 0
    return float(costs.sum())
