"""Large lexical trees, kept on disk. Mapping them is far quicker than building them, and processes share the pages."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hmnet._util.arrays import Records
from hmnet._util.files import whole_file
from hmnet.errors import HmnetError
from hmnet.lm.lexical_trees import NODE, STATE
from hmnet.lm.lexicon import Lexicon
from hmnet.lm.ngram import Ngram

_MOST_FILES = 6  # the most recently used
_SOURCES = ("decoding_network.py", "lexical_trees.py", "ngram.py", "tree_building.py", "tree_cache.py")
_HEADER = np.dtype([("start", "i8"), ("state_count", "i8"), ("node_count", "i8")])


class NgramTrees(NamedTuple):
    """The trees of an n-gram's states, and the state in which a sentence starts."""

    states: Records
    nodes: Records
    start: int


def cached_trees(lexicon: Lexicon, ngram: Ngram, build: Callable[[Lexicon, Ngram], NgramTrees]) -> NgramTrees:
    """Map the trees from the cache, building them first if need be. With no usable cache they are only built."""
    folder = _folder()
    if folder is None:
        return build(lexicon, ngram)
    path = folder / f"{_fingerprint(lexicon, ngram)}.trees"
    with suppress(OSError, ValueError):
        return _map(path)
    trees = build(lexicon, ngram)
    with suppress(OSError, ValueError, HmnetError):
        _write(path, trees)
        _evict(folder)
        return _map(path)
    return trees


def _folder() -> Path | None:
    if chosen := os.environ.get("HMNET_CACHE"):
        return Path(chosen)
    try:
        return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "hmnet")
    except RuntimeError:  # the user has no home
        return None


def _fingerprint(lexicon: Lexicon, ngram: Ngram) -> str:
    """Hash all that the trees are made from, the code included."""
    digest = hashlib.sha256()
    for name in _SOURCES:
        digest.update(Path(__file__).with_name(name).read_bytes())
    pronunciations = (lexicon.entry_terms, lexicon.phone_starts, lexicon.phones)
    for array in (*pronunciations, ngram.parents, ngram.words, ngram.costs, ngram.backoffs, ngram.leaders):
        if array is not None:
            digest.update(f"{array.dtype.str}{array.shape}".encode())
            digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()[:32]


def _map(path: Path) -> NgramTrees:
    data = np.asarray(np.memmap(path, np.uint8, "c"))  # for read-only arrays, numba would compile each kernel again
    [(start, state_count, node_count)] = data[: _HEADER.itemsize].view(_HEADER).tolist()
    first_node = _HEADER.itemsize + state_count * STATE.itemsize
    if not 0 <= start < state_count or len(data) != first_node + node_count * NODE.itemsize:
        raise ValueError(f"{path} is damaged")
    with suppress(OSError):
        os.utime(path)
    return NgramTrees(data[_HEADER.itemsize : first_node].view(STATE), data[first_node:].view(NODE), start)


def _write(path: Path, trees: NgramTrees) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    header = np.array([(trees.start, len(trees.states), len(trees.nodes))], _HEADER)
    with whole_file(path) as file:
        for array in (header, trees.states, trees.nodes):
            file.write(array.view(np.uint8).data)


def _evict(folder: Path) -> None:
    newest_first = sorted(folder.glob("*.trees"), key=lambda path: path.stat().st_mtime_ns, reverse=True)
    for path in newest_first[_MOST_FILES:]:
        with suppress(OSError):  # Windows keeps a mapped file
            path.unlink()
