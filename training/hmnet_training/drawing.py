"""Pictures of a phone's part of an HMnet and of lattices, as Graphviz graphs."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import compress, pairwise

import graphviz
import numpy as np

from hmnet._util.arrays import Flags
from hmnet.errors import InputError
from hmnet.lm.word_ends import plain
from hmnet.model.model import Model
from hmnet.search.slf import read_links
from hmnet_training.jobs import batched

_LEAST_POSTERIOR = 0.01
_PHONES_ON_A_LINE = 9


def draw_phone(model: Model, phone: str) -> graphviz.Digraph:
    """Each state shows the phones that it accepts to the left and to the right. A # marks the end of a word."""
    centres = [plain(name) for name in model.card.phones]
    if phone not in centres:
        choices = " ".join(dict.fromkeys(centres))
        raise InputError(f"{model.card.name} has no phone {phone[:40]!r}; choose from {choices}")
    names = [name.replace(" ", "") for name in model.card.phones]
    versions = [centre == phone for centre in centres]
    table = model.hmnet.paths[model.hmnet.triphones[:, versions]]  # (left, version, right, place) states

    graph = _graph()
    for state in np.unique(table[table >= 0]).tolist():
        contexts = np.asarray((table == state).any(axis=(1, 3)))  # (left, right)
        left = _listed(names, np.asarray(contexts.any(axis=1)))
        right = _listed(names, np.asarray(contexts.any(axis=0)))
        graph.node(str(state), _label(f"state {state}\nafter {left}\nbefore {right}"), shape="box", style="rounded")
    graph.node("in", "", shape="point")
    graph.node("out", "", shape="point")
    edges = set[tuple[str, str]]()
    for path in table.reshape(-1, table.shape[3]).tolist():
        states = [str(state) for state in path if state >= 0]
        edges.update(pairwise(["in", *states, "out"]))
    graph.edges(sorted(edges))
    return graph


def draw_lattices(lattices: Sequence[str]) -> graphviz.Digraph:
    """Nodes show their times, and links their words and posteriors. Unlikely links are left out."""
    graph = _graph()
    for number, lattice in enumerate(lattices):
        for (start, end, word), posterior in _posteriors_by_time(lattice).items():
            if posterior < _LEAST_POSTERIOR:
                continue
            graph.node(f"{number} {start}", start)
            graph.node(f"{number} {end}", end)
            label = _label(f"{word or '(pause)'}\n{posterior:.2f}")
            graph.edge(f"{number} {start}", f"{number} {end}", label, penwidth=f"{0.5 + 3 * posterior:.1f}")
    return graph


def _posteriors_by_time(lattice: str) -> dict[tuple[str, str, str], float]:
    """Add up links by start, end and word, so that nodes that differ only in their context are drawn as one."""
    times = dict(re.findall(r"^I=(\d+) t=(\S+)", lattice, re.MULTILINE))
    posteriors = defaultdict[tuple[str, str, str], float](float)
    for link in read_links(lattice):
        start = times[link.source]
        end = times[link.target]
        if start != end:
            posteriors[start, end, link.word] += link.posterior
    return posteriors


def rendered(graph: graphviz.Digraph, suffix: str) -> bytes:
    if suffix.lower() in (".dot", ".gv"):
        return str(graph.source).encode()
    if suffix.lower() not in (".svg", ".png", ".pdf"):
        raise InputError("the output must end in .svg, .png, .pdf or .dot")
    try:
        return bytes(graph.pipe(suffix.lower()[1:]))
    except graphviz.ExecutableNotFound:
        raise InputError("pictures need Graphviz's `dot` on the PATH; without it, write a .dot file") from None


def _graph() -> graphviz.Digraph:
    font = {"fontname": "sans-serif", "fontsize": "11"}
    return graphviz.Digraph(graph_attr={"rankdir": "LR"}, node_attr=font, edge_attr=font)


def _label(text: str) -> str:
    return str(graphviz.escape(text.replace("&", "&amp;")))


def _listed(phones: Sequence[str], accepted: Flags) -> str:
    """Name the accepted phones, or the others if they are fewer."""
    shown = list(compress(phones, accepted))
    others = list(compress(phones, ~accepted))
    if not others:
        shown = ["any"]
    elif len(others) < len(shown):
        shown = ["any", "but", *others]
    return "\n".join(" ".join(line) for line in batched(shown, _PHONES_ON_A_LINE))
