"""Lattices in HTK's Standard Lattice Format."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from hmnet.search.lattice import NO_WORD, Lattice
from hmnet.search.settings import SearchSettings

_LINK = re.compile(r'^J=\d+ S=(\d+) E=(\d+) W=(?:!NULL|"((?:[^"\\]|\\.)*)"|(\S+))(?:.* p=(\S+))?', re.MULTILINE)


class Link(NamedTuple):
    source: str
    target: str
    word: str  # empty for a pause
    posterior: float


def read_links(lattice: str) -> Iterator[Link]:
    """Read what `write_slf` wrote. Links are in topological order, the last node's last."""
    for source, target, quoted, plain, posterior in _LINK.findall(lattice):
        yield Link(source, target, plain or re.sub(r"\\(.)", r"\1", quoted), float(posterior or 0))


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
    weight = settings.second_weight or settings.lm_weight
    lines = ["VERSION=1.0", f"UTTERANCE={name}", f"lmscale={weight:g}", f"N={len(frames)} L={len(arcs)}"]
    lines += [f"I={node} t={time_of(frame):.2f}" for node, frame in enumerate(frames.tolist())]
    for number, (source, target, label, _, _, cost, language_cost) in enumerate(rows):
        word = "!NULL" if label == NO_WORD else _quote(text_of(label))
        scores = f"a={(language_cost - cost) * weight:.2f} l={-language_cost:.3f} p={posteriors[number]:.4g}"
        lines.append(f"J={number} S={source} E={target} W={word} {scores}")
    return "\n".join(lines) + "\n"


def _quote(text: str) -> str:
    plain = not any(character.isspace() or character in "\"'\\=!" for character in text)
    return text if plain else '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
