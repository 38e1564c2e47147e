"""The memory of one search."""

from typing import NamedTuple

import numpy as np

from hmnet._util.arrays import Ints, Records
from hmnet.acoustic.topology import MAX_PATH
from hmnet.search.settings import SearchSettings

EXIT = MAX_PATH  # the place of the token that is leaving an instance

# A path of the HMnet, being played at one place in one lexical tree. It holds a token for each of its states.
INSTANCE = np.dtype(
    [
        ("cost", "f4", EXIT + 1),
        ("trail", "i4", EXIT + 1),  # the token's latest mark
        ("node", "i4"),  # or ~state, for a pause between words
        ("depth", "i4"),
        ("path", "i4"),
        ("context", "i4"),  # after this phone
        ("ahead", "f4"),  # the look-ahead included in the costs
        ("slot", "i4"),  # in the hash table
    ],
    align=True,
)
# Where the words that end in this frame meet.
BOUNDARY = np.dtype(
    [("cost", "f4"), *((name, "i4") for name in ("trail", "state", "context", "level", "may_pause", "slot"))],
    align=True,
)

# The trail is what tokens leave behind, oldest first: a mark for each phone, then one for arriving at a boundary by a
# word, a pause or a back-off, then one where the arrivals join. Joins are the lattice's nodes and arrivals its arcs.
PHONE, JOIN, WORD, PAUSE, BACKOFF = range(5)
MARK = np.dtype(
    [
        ("kind", "i4"),
        ("previous", "i4"),
        ("frame", "i4"),
        ("label", "i4"),  # a phone's path, or a word's label
        ("join", "i4"),  # of an arrival
        ("cost", "f4"),  # of the path so far, without look-ahead
        ("language_cost", "f4"),  # of an arrival
    ],
    align=True,
)
HEAD = np.dtype(
    [
        *((name, "i4") for name in ("frame", "instances", "boundaries", "marks", "unexpanded", "max_active")),
        *(
            (name, "f4")
            for name in ("scale", "word_cost", "pause_cost", "duration_weight", "beam", "word_beam", "narrowed_beam")
        ),
    ],
    align=True,
)


class Workspace(NamedTuple):
    head: Records  # one record, of counters and settings
    instances: Records
    instance_slots: Ints
    boundaries: Records
    boundary_slots: Ints
    marks: Records
    histogram: Ints


def allocate(settings: SearchSettings) -> Workspace:
    head = np.zeros(1, HEAD)
    head["scale"] = 1 / settings.lm_weight
    for name in ("word_cost", "pause_cost", "duration_weight", "beam", "word_beam", "max_active"):
        head[name] = getattr(settings, name)
    instances, boundaries = 3 * settings.max_active + 64, settings.max_active // 2 + 32
    return Workspace(
        head,
        np.empty(instances, INSTANCE),
        np.zeros(2 << instances.bit_length(), np.int32),
        np.empty(boundaries, BOUNDARY),
        np.zeros(2 << boundaries.bit_length(), np.int32),
        np.empty(max(8 * instances, 16_000), MARK),
        np.empty(128, np.int32),
    )
