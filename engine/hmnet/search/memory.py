"""The memory of one search: its tokens, the word boundaries of the present frame, and the back-pointer table."""

from typing import NamedTuple, Self

import numpy as np

from hmnet._util.arrays import Ints, Records
from hmnet.acoustic.topology import MAX_PATH
from hmnet.search.settings import SearchSettings

Cost = np.float32  # a negative log-probability, in nats, so less is better
NEVER = Cost(np.inf)
NONE = -1  # in place of a record's number
EXIT = MAX_PATH  # the position of the token that is leaving an instance

# An active phone model: a path of the HMnet at one place in one lexical tree. It has a token for each of its states.
INSTANCE = np.dtype(
    [
        ("cost", "f4", EXIT + 1),  # of each token, look-ahead included; NEVER where there is none
        ("backpointer", "i4", EXIT + 1),  # each token's latest
        ("node", "i4"),  # of the lexical tree; for a pause between words, ~state of the language model
        ("depth", "i4"),  # how many phones of the word have been read
        ("path", "i4"),
        ("context", "i4"),  # the phonetic context after this phone
        ("lookahead", "f4"),  # the least language-model cost of any word below the node
        ("slot", "i4"),  # in the hash table
    ],
    align=True,
)

# Where the paths that end a word in this frame recombine: one for each language-model state and phonetic context.
BOUNDARY = np.dtype(
    [
        ("cost", "f4"),  # of the best arrival
        ("backpointer", "i4"),  # the best arrival, and later the join
        ("state", "i4"),
        ("context", "i4"),
        ("level", "i4"),  # the state's: higher than that of the state it backs off to
        ("may_pause", "i4"),  # false if it was reached only by backing off
        ("slot", "i4"),  # in the hash table
    ],
    align=True,
)

# The kinds of back-pointer. A token records each PHONE that it leaves. It arrives at a boundary by a WORD, a PAUSE or
# a BACKOFF, and a JOIN records where all the arrivals meet. Joins are the lattice's nodes, and arrivals its arcs.
PHONE, JOIN, WORD, PAUSE, BACKOFF = range(5)
FIRST_ARRIVAL_KIND = WORD

BACKPOINTER = np.dtype(
    [
        ("kind", "i4"),
        ("previous", "i4"),  # always earlier in the table; a join's is its best arrival
        ("frame", "i4"),
        ("label", "i4"),  # a phone's path, a word's label, or a join's state
        ("join", "i4"),  # of an arrival
        ("cost", "f4"),  # of the path so far, without look-ahead
        ("lm_cost", "f4"),  # of an arrival
    ],
    align=True,
)

# The settings that kernels read, and the counters that they change.
HEADER = np.dtype(
    [
        ("frame", "i4"),
        ("instance_count", "i4"),
        ("boundary_count", "i4"),
        ("backpointer_count", "i4"),
        ("needs_expansion", "i4"),  # a boundary is at a state whose tree has yet to be built
        ("adaptive_beam", "f4"),  # the beam, narrowed to keep about `max_active` instances
        ("acoustic_scale", "f4"),
        ("max_active", "i4"),
        ("word_cost", "f4"),
        ("pause_cost", "f4"),
        ("start_state", "i4"),  # the language model's
        ("restart_cost", "f4"),  # added to a pause that leads back to the start state; NEVER if none may
        ("duration_weight", "f4"),
        ("beam", "f4"),
        ("word_beam", "f4"),
    ],
    align=True,
)

_HISTOGRAM_BINS = 128


class Token(NamedTuple):
    """A path's head, on its way from one phone model to the next."""

    cost: Cost
    backpointer: int
    context: int


class SearchMemory(NamedTuple):
    """The arrays that the kernels work in. The header says how many records of each are in use."""

    header: Records  # (1,) HEADER
    instances: Records  # (capacity,) INSTANCE
    instance_slots: Ints  # (a power of two,) the hash table of instances
    boundaries: Records  # (capacity,) BOUNDARY
    boundary_slots: Ints  # (a power of two,) the hash table of boundaries
    backpointers: Records  # (capacity,) BACKPOINTER, oldest first
    histogram: Ints  # (bins,) scratch, for histogram pruning

    @classmethod
    def allocate(cls, settings: SearchSettings) -> Self:
        header = np.zeros(1, HEADER)
        header["acoustic_scale"] = 1 / settings.lm_weight
        for name in ("max_active", "word_cost", "pause_cost", "duration_weight", "beam", "word_beam"):
            header[name] = getattr(settings, name)
        instances = 3 * settings.max_active + 64  # phones are entered before the frame is pruned
        boundaries = settings.max_active // 2 + 32
        return cls(
            header=header,
            instances=np.empty(instances, INSTANCE),
            instance_slots=_hash_table(instances),
            boundaries=np.empty(boundaries, BOUNDARY),
            boundary_slots=_hash_table(boundaries),
            backpointers=np.empty(max(8 * instances, 16_000), BACKPOINTER),
            histogram=np.empty(_HISTOGRAM_BINS, np.int32),
        )

    def copy(self) -> "SearchMemory":
        # As bytes, because numpy copies records field by field.
        return SearchMemory(*(np.frombuffer(bytearray(array.data), array.dtype) for array in self))


def _hash_table(records: int) -> Ints:
    """Return a table that stays less than half full."""
    return np.zeros(2 << records.bit_length(), np.int32)
