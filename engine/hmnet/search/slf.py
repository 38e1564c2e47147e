"""Lattices in HTK's Standard Lattice Format."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from hmnet._util.arrays import Doubles, Ints
from hmnet.search.lattice import NO_WORD, Lattice
from hmnet.search.settings import SearchSettings

_LINK = re.compile(r'^J=\d+ S=(\d+) E=(\d+) W=(?:!NULL|"((?:[^"\\]|\\.)*)"|(\S+))(?:.* p=(\S+))?', re.MULTILINE)


class Link(NamedTuple):
    """An arc of a lattice, between two named nodes."""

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
    posteriors = lattice.posteriors()
    frames = _word_start_frames(lattice, posteriors)
    weight = settings.second_weight or settings.lm_weight
    lines = ["VERSION=1.0", f"UTTERANCE={name}", f"lmscale={weight:g}", f"N={len(frames)} L={len(posteriors)}"]
    lines += [f"I={node} t={time_of(frame):.2f}" for node, frame in enumerate(frames.tolist())]
    arcs = lattice.arcs[["source", "target", "label", "cost", "lm_cost"]].tolist()
    for number, (source, target, label, cost, lm_cost) in enumerate(arcs):
        word = "!NULL" if label == NO_WORD else _quote(text_of(label))
        scores = f"a={(lm_cost - cost) * weight:.2f} l={-lm_cost:.3f} p={posteriors[number]:.4g}"
        lines.append(f"J={number} S={source} E={target} W={word} {scores}")
    return "\n".join(lines) + "\n"


def _word_start_frames(lattice: Lattice, posteriors: Doubles) -> Ints:
    """A node is reached as a word's last phone begins, so its time comes from the likeliest word that leaves it."""
    arcs = lattice.arcs
    frames = lattice.node_frames.copy()
    likeliest_last = np.argsort(posteriors, kind="stable")
    frames[arcs["source"][likeliest_last]] = arcs["start"][likeliest_last]
    for source, target in reversed(arcs[["source", "target"]].tolist()):
        takes_no_time = lattice.node_frames[source] == lattice.node_frames[target]
        if frames[source] > frames[target] or (takes_no_time and lattice.delay):
            frames[source] = frames[target]
    frames[0] = 0
    return frames


def _quote(text: str) -> str:
    if not any(character.isspace() or character in "\"'\\=!" for character in text):
        return text
    escaped = text.replace("\\", "\\\\").replace('"', '\\"')
    return f'"{escaped}"'
