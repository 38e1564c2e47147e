"""Pictures of a phone's part of an HMnet and of lattices, as Graphviz graphs."""

import re
from collections.abc import Sequence
from itertools import pairwise

import graphviz
import numpy as np

from hmnet.errors import InputError
from hmnet.lm.word_ends import plain
from hmnet.model.model import Model
from hmnet.search.slf import read_links

_LEAST_POSTERIOR = 0.01
_PHONES_ON_A_LINE = 9


def draw_phone(model: Model, phone: str) -> graphviz.Digraph:
    """Each state shows the phones that it accepts to the left and to the right. A # marks the end of a word."""
    hmnet, centres = model.hmnet, [plain(own) for own in model.card.phones]
    if phone not in centres:
        choices = " ".join(dict.fromkeys(centres))
        raise InputError(f"{model.card.name} has no phone {phone[:40]!r}; choose from {choices}")
    phones, graph = [own.replace(" ", "") for own in model.card.phones], _graph()
    table = hmnet.paths[hmnet.triphones[:, [centre == phone for centre in centres]]]
    for state in np.unique(table[table >= 0]).tolist():
        uses = (table == state).any(axis=(1, 3))
        left, right = (
            _listed([p for p, used in zip(phones, uses.any(axis=side), strict=True) if used], phones) for side in (1, 0)
        )
        graph.node(str(state), _label(f"state {state}\nafter {left}\nbefore {right}"), shape="box", style="rounded")
    graph.node("in", "", shape="point")
    graph.node("out", "", shape="point")
    paths = {tuple(str(state) for state in path if state >= 0) for path in table.reshape(-1, table.shape[3]).tolist()}
    graph.edges(sorted({pair for path in paths for pair in pairwise(["in", *path, "out"])}))
    return graph


def draw_lattices(lattices: Sequence[str]) -> graphviz.Digraph:
    """Nodes show their times, and links their words and posteriors. Unlikely links are left out."""
    graph = _graph()
    for number, lattice in enumerate(lattices):
        times, links = dict(re.findall(r"^I=(\d+) t=(\S+)", lattice, re.MULTILINE)), dict[tuple[str, str, str], float]()
        for link in read_links(lattice):
            # Nodes that differ only in their context are drawn as one.
            if (ends := (times[link.source], times[link.target]))[0] != ends[1]:
                links[*ends, link.word] = links.get((*ends, link.word), 0) + link.posterior
        for (start, end, word), posterior in links.items():
            if posterior >= _LEAST_POSTERIOR:
                for time in (start, end):
                    graph.node(f"{number} {time}", time)
                label = _label(f"{word or '(pause)'}\n{posterior:.2f}")
                graph.edge(f"{number} {start}", f"{number} {end}", label, penwidth=f"{0.5 + 3 * posterior:.1f}")
    return graph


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


def _listed(used: Sequence[str], phones: Sequence[str]) -> str:
    rest = [phone for phone in phones if phone not in used]
    shown = ["any", *(["but", *rest] if rest else [])] if len(rest) < len(used) else used
    return "\n".join(" ".join(shown[n : n + _PHONES_ON_A_LINE]) for n in range(0, len(shown), _PHONES_ON_A_LINE))
