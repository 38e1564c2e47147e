"""An HMnet laid out for the search, once for each voice set.

The search reads phones off lexical trees and asks which path to play for each. If paths depend on the phone to the
right, reading a phone plays the one before it. Context then crosses word boundaries with no special case, and a word
is recorded as its last phone begins.
"""

from typing import NamedTuple

import numpy as np

from hmnet._util.arrays import Flags, Ints, Records
from hmnet.acoustic.topology import MAX_PATH, SKIP, STAY, STEP, HMnet

# Costs of arriving at each position by staying, stepping or skipping, and of leaving the path from it.
PATH = np.dtype(
    [
        ("length", "i4"),
        ("log_frames", "f4"),  # its phone's usual duration
        ("strictness", "f4"),  # the cost of a unit squared distance from that
        ("column", "i4", MAX_PATH),
        *((move, "f4", MAX_PATH) for move in ("stay", "step", "skip", "leave")),
    ],
    align=True,
)
NO_PATH = -1


class Graph(NamedTuple):
    paths: Records
    moves: Ints  # (context, phone) -> path to play, next context
    final: Flags  # contexts in which no phone is left unplayed
    starts: Ints  # the first context of each voice set
    pause: int  # the path of the pause, in the first voice set
    delay: int  # how many phones the paths lag behind the trees

    @property
    def pause_columns(self) -> Ints:
        pauses = self.paths[self.pause :: self.paths_per_voice]
        return np.asarray(pauses["column"][:, : pauses["length"][0]].ravel())

    @property
    def paths_per_voice(self) -> int:
        return len(self.paths) // len(self.starts)


def build_graph(hmnet: HMnet, voice_count: int, acoustic_scale: float) -> Graph:
    delay = int(hmnet.uses_right_context)
    moves, final, start = _triphone_moves(hmnet.triphones) if delay else _left_context_moves(hmnet.triphones)
    paths, voices = _paths(hmnet, acoustic_scale), np.arange(voice_count, dtype=np.int32)
    all_paths = np.tile(paths, voice_count)
    all_paths["column"] += np.repeat(voices * hmnet.state_count, len(paths))[:, None]
    all_moves = np.concatenate(
        [np.where(moves < 0, moves, moves + np.array([len(paths), len(moves)]) * v) for v in voices]
    )
    starts = start + voices * np.int32(len(moves))
    pause = int(hmnet.triphones[0, 0, 0])
    return Graph(all_paths, all_moves.astype(np.int32), np.tile(final, voice_count), starts, pause, delay)


def _paths(hmnet: HMnet, acoustic_scale: float) -> Records:
    paths, used = np.zeros(len(hmnet.paths), PATH), hmnet.paths >= 0
    paths["length"], paths["column"] = used.sum(1), np.maximum(hmnet.paths, 0)
    costs = np.where(used[..., None], -acoustic_scale * hmnet.transitions[hmnet.paths], np.inf)
    if hmnet.durations is not None:
        centres = hmnet.triphones[:, 1:].transpose(0, 2, 1)  # a pause may last any time
        paths["log_frames"][centres], paths["strictness"][centres] = (
            hmnet.durations[1:, 0],
            0.5 / hmnet.durations[1:, 1] ** 2,
        )
    paths["stay"] = costs[..., STAY]
    paths["step"][:, 1:], paths["skip"][:, 2:] = costs[:, :-1, STEP], costs[:, :-2, SKIP]
    to_end = paths["length"][:, None] - np.arange(MAX_PATH)
    paths["leave"] = np.select([to_end == 1, to_end == 2], [costs[..., STEP], costs[..., SKIP]], np.inf)
    return paths


def _left_context_moves(triphones: Ints) -> tuple[Ints, Flags, int]:
    rows, contexts = np.unique(triphones[:, :, 0], axis=0, return_inverse=True)
    moves = np.stack([rows, np.broadcast_to(contexts.ravel(), rows.shape)], axis=-1)
    return moves, np.ones(len(rows), bool), int(contexts.flat[0])


def _triphone_moves(triphones: Ints) -> tuple[Ints, Flags, int]:
    """A context is the phone that waits to be played, with its left neighbour as far as that matters."""
    phones = len(triphones)
    waiting = np.broadcast_to(np.arange(phones)[None, :, None], (phones, phones, 1))
    rows, inverse = np.unique(
        np.concatenate([waiting, triphones], 2).reshape(phones**2, -1), axis=0, return_inverse=True
    )
    contexts = inverse.reshape(phones, phones)
    start, end = int(contexts[0, 0]), len(rows)
    moves = np.full((end + 1, phones, 2), NO_PATH, np.int32)
    moves[:end, :, 0], moves[:end, :, 1] = rows[:, 1:], contexts[rows[:, 0]]
    moves[start, 0, 1] = end  # a second pause plays the first, and nothing follows it
    return moves, np.isin(np.arange(end + 1), [start, end]), start
