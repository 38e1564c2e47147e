"""Lattices in HTK's Standard Lattice Format."""

from collections.abc import Callable

import numpy as np

from hmnet.search.lattice import NO_WORD, Lattice
from hmnet.search.settings import SearchSettings


def write_slf(
    lattice: Lattice,
    name: str,
    text_of: Callable[[int], str],
    time_of: Callable[[int], float],
    settings: SearchSettings,
) -> str:
    """Words are on links. Acoustic scores count from the best state of each frame, which shifts all paths alike."""
    arcs, posteriors = lattice.arcs, lattice.posteriors()
    # A node is reached as the last phone of a word begins, so its time comes from the likeliest word that leaves it.
    frames = lattice.node_frames.copy()
    by_likelihood = np.argsort(posteriors, kind="stable")
    frames[arcs["source"][by_likelihood]] = arcs["start"][by_likelihood]
    rows = arcs.tolist()
    for source, target, *_ in reversed(rows):
        empty = lattice.node_frames[source] == lattice.node_frames[target]
        frames[source] = frames[target] if empty and lattice.delay else min(frames[source], frames[target])
    frames[0] = 0
    lines = ["VERSION=1.0", f"UTTERANCE={name}", f"lmscale={settings.lm_weight:g}", f"N={len(frames)} L={len(arcs)}"]
    lines += [f"I={node} t={time_of(frame):.2f}" for node, frame in enumerate(frames.tolist())]
    for number, (source, target, label, _, _, cost, language_cost) in enumerate(rows):
        word = "!NULL" if label == NO_WORD else _quote(text_of(label))
        scores = (
            f"a={(language_cost - cost) * settings.lm_weight:.2f} l={-language_cost:.3f} p={posteriors[number]:.4g}"
        )
        lines.append(f"J={number} S={source} E={target} W={word} {scores}")
    return "\n".join(lines) + "\n"


def _quote(text: str) -> str:
    plain = not any(character.isspace() or character in "\"'\\=!" for character in text)
    return text if plain else '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
