"""An HMnet laid out for the search, once for each voice set.

The search reads phones off lexical trees and asks which path to play for each. If paths depend on the phone to the
right, reading a phone plays the one before it. Context then crosses word boundaries with no special case, and a word
is recorded as its last phone begins.
"""

from typing import NamedTuple

import numpy as np

from hmnet._util.arrays import Flags, Ints, Records
from hmnet.acoustic.topology import MAX_PATH, SKIP, STAY, STEP, HMnet

# A phone model: a left-to-right path of HMM states. Transition costs are scaled like acoustic ones.
PATH = np.dtype(
    [
        ("length", "i4"),
        ("log_frames", "f4"),  # the mean of its phone's log duration
        ("half_precision", "f4"),  # 1 / (2 * variance) of that; 0 where any duration will do
        ("column", "i4", MAX_PATH),  # of each state, in the scores
        ("stay", "f4", MAX_PATH),  # the cost of arriving at each state from itself,
        ("step", "f4", MAX_PATH),  # from the one before,
        ("skip", "f4", MAX_PATH),  # or from two before
        ("leave", "f4", MAX_PATH),  # the cost of leaving the path from each state
    ],
    align=True,
)
NO_PATH = -1
PAUSE_PHONE = 0
NEXT_PATH, NEXT_CONTEXT = range(2)  # the last axis of `Graph.moves`


class Graph(NamedTuple):
    """The phone models, and the transducer from phones to them (C, in a WFST's HCLG)."""

    paths: Records  # (voice sets * paths,) PATH
    moves: Ints  # (contexts, phones, 2) the path to play on reading a phone, and the context after it
    final: Flags  # (contexts,) whether no phone is left unplayed
    starts: Ints  # (voice sets,) the first context
    pause: int  # the path of the pause, in the first voice set
    delay: int  # how many phones the paths lag behind the trees

    @property
    def pause_columns(self) -> Ints:
        pauses = self.paths[self.pause :: self.paths_per_voice]
        return np.asarray(pauses["column"][:, : pauses["length"][0]].ravel())

    @property
    def paths_per_voice(self) -> int:
        return len(self.paths) // len(self.starts)


class _Contexts(NamedTuple):
    """The transducer from phones to paths, for one voice set."""

    moves: Ints
    final: Flags
    start: int


def build_graph(hmnet: HMnet, voice_count: int, acoustic_scale: float) -> Graph:
    build_contexts = _triphone_contexts if hmnet.uses_right_context else _left_contexts
    moves, final, start = build_contexts(hmnet.triphones)
    paths = _paths(hmnet, acoustic_scale)
    voices = np.arange(voice_count, dtype=np.int32)

    # Each voice set has a copy of its own, numbered after those of the one before.
    all_paths = np.tile(paths, voice_count)
    all_paths["column"] += np.repeat(voices * hmnet.state_count, len(paths))[:, None]
    shift = np.array([len(paths), len(moves)])
    all_moves = [np.where(moves == NO_PATH, NO_PATH, moves + voice * shift) for voice in voices]
    return Graph(
        paths=all_paths,
        moves=np.concatenate(all_moves).astype(np.int32),
        final=np.tile(final, voice_count),
        starts=start + voices * np.int32(len(moves)),
        pause=int(hmnet.triphones[PAUSE_PHONE, PAUSE_PHONE, PAUSE_PHONE]),
        delay=int(hmnet.uses_right_context),
    )


def _paths(hmnet: HMnet, acoustic_scale: float) -> Records:
    paths = np.zeros(len(hmnet.paths), PATH)
    used = hmnet.paths >= 0
    paths["length"] = used.sum(axis=1)
    paths["column"] = np.maximum(hmnet.paths, 0)

    costs = np.where(used[..., None], -acoustic_scale * hmnet.transitions[hmnet.paths], np.inf)  # (paths, states, 3)
    paths["stay"] = costs[..., STAY]
    paths["step"][:, 1:] = costs[:, :-1, STEP]
    paths["skip"][:, 2:] = costs[:, :-2, SKIP]
    to_end = paths["length"][:, None] - np.arange(MAX_PATH)
    paths["leave"] = np.select([to_end == 1, to_end == 2], [costs[..., STEP], costs[..., SKIP]], np.inf)

    if hmnet.durations is not None:
        spoken = hmnet.triphones[:, 1:].transpose(0, 2, 1)  # (left, right, centre); a pause may last any time
        means, deviations = hmnet.durations[1:].T
        paths["log_frames"][spoken] = means
        paths["half_precision"][spoken] = 0.5 / deviations**2
    return paths


def _left_contexts(triphones: Ints) -> _Contexts:
    """A context is the last phone, as far as that matters: phones after which all paths are the same share one."""
    paths, context_after = np.unique(triphones[:, :, 0], axis=0, return_inverse=True)
    context_after = context_after.ravel()
    moves = np.stack([paths, np.broadcast_to(context_after, paths.shape)], axis=-1)
    return _Contexts(moves, np.ones(len(paths), bool), int(context_after[PAUSE_PHONE]))


def _triphone_contexts(triphones: Ints) -> _Contexts:
    """A context is the phone that waits to be played, with its left neighbour as far as that matters."""
    phones = len(triphones)
    centres = np.broadcast_to(np.arange(phones)[None, :, None], (phones, phones, 1))
    # A row for each left and centre phone: the centre, then its path before each right phone.
    rows = np.concatenate([centres, triphones], axis=2).reshape(phones**2, -1)
    distinct, inverse = np.unique(rows, axis=0, return_inverse=True)
    context_of = inverse.reshape(phones, phones)
    start = int(context_of[PAUSE_PHONE, PAUSE_PHONE])
    end = len(distinct)

    moves = np.full((end + 1, phones, 2), NO_PATH, np.int32)
    moves[:end, :, NEXT_PATH] = distinct[:, 1:]
    moves[:end, :, NEXT_CONTEXT] = context_of[distinct[:, 0]]
    moves[start, PAUSE_PHONE, NEXT_CONTEXT] = end  # a second pause plays the first, and nothing follows it
    return _Contexts(moves, np.isin(np.arange(end + 1), [start, end]), start)
