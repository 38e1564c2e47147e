"""Following back-pointers: the best path, the words that are stable, and the back-pointers that can go."""

import numpy as np

from hmnet._util.arrays import Floats, Ints, Records
from hmnet._util.jit import kernel
from hmnet.search.memory import EXIT, FIRST_ARRIVAL_KIND, NEVER, NONE, WORD, SearchMemory


@kernel
def best_token(memory: SearchMemory) -> tuple[int, int]:
    """Return the HMnet path that the best token is on, and its back-pointer."""
    best = NEVER
    path = NONE
    backpointer = memory.boundaries[0].backpointer  # before the first frame
    for instance in memory.instances[: memory.header[0].instance_count]:
        for position in range(EXIT):
            if instance.cost[position] < best:
                best = instance.cost[position]
                path = instance.path
                backpointer = instance.backpointer[position]
    return path, backpointer


@kernel
def live_voices(memory: SearchMemory, paths_per_voice: int) -> int:
    """Return a bit for each voice set that still has a token."""
    voices = 0
    for instance in memory.instances[: memory.header[0].instance_count]:
        voices |= 1 << (instance.path // paths_per_voice)
    return voices


@kernel
def trace_back(backpointers: Records, last: int) -> Ints:
    """Return the numbers of the back-pointers on the best path to `last`, oldest first."""
    length = 0
    number = last
    while number != NONE:
        length += 1
        number = backpointers[number].previous

    path = np.empty(length, np.int32)
    number = last
    for place in range(length - 1, -1, -1):
        path[place] = number
        number = backpointers[number].previous
    return path


@kernel
def trace_words(backpointers: Records, last: int) -> Ints:
    """Return the numbers of the words' back-pointers on the best path to `last`, oldest first."""
    path = trace_back(backpointers, last)
    count = 0
    for number in path:
        if backpointers[number].kind == WORD:
            path[count] = number
            count += 1
    return path[:count]


@kernel
def commit(memory: SearchMemory, words: Ints, deadline: int) -> int:
    """Drop the tokens that disagree with the `words` that end by frame `deadline`. Return how many all tokens share."""
    header = memory.header[0]
    required = 0
    while required < len(words) and memory.backpointers[words[required]].frame <= deadline:
        required += 1
    in_common = _words_in_common(memory.backpointers[: header.backpointer_count], words)

    stable = len(words)
    for instance in memory.instances[: header.instance_count]:
        for position in range(EXIT + 1):
            if instance.cost[position] < NEVER:
                count = in_common[instance.backpointer[position]]
                if count < required:
                    instance.cost[position] = NEVER
                else:
                    stable = min(stable, count)
    for boundary in memory.boundaries[: header.boundary_count]:
        count = in_common[boundary.backpointer]
        if count < required:
            boundary.cost = NEVER
        else:
            stable = min(stable, count)
    return stable


@kernel
def _words_in_common(backpointers: Records, words: Ints) -> Ints:
    """For each back-pointer, return how many of `words` its path starts with."""
    in_common = np.empty(len(backpointers), np.int32)
    has_differed = np.empty(len(backpointers), np.bool_)
    for number in range(len(backpointers)):
        backpointer = backpointers[number]
        count = 0
        differs = False
        if backpointer.previous != NONE:
            count = in_common[backpointer.previous]
            differs = has_differed[backpointer.previous]
        if backpointer.kind == WORD and not differs:
            if count < len(words) and backpointers[words[count]].label == backpointer.label:
                count += 1
            else:
                differs = True
        in_common[number] = count
        has_differed[number] = differs
    return in_common


@kernel
def collect_garbage(memory: SearchMemory, lattice_beam: float) -> None:
    """Drop the back-pointers that are on no path within the lattice beam of a live token."""
    header = memory.header[0]
    instances = memory.instances[: header.instance_count]
    boundaries = memory.boundaries[: header.boundary_count]

    extra_costs = np.full(header.backpointer_count, NEVER, np.float32)
    for instance in instances:
        for position in range(EXIT + 1):
            if instance.cost[position] < NEVER:
                extra_costs[instance.backpointer[position]] = 0
    for boundary in boundaries:
        extra_costs[boundary.backpointer] = 0

    new_numbers = prune_backpointers(memory, extra_costs, lattice_beam)
    for instance in instances:
        for position in range(EXIT + 1):
            is_live = instance.cost[position] < NEVER
            instance.backpointer[position] = new_numbers[instance.backpointer[position]] if is_live else NONE
    for boundary in boundaries:
        boundary.backpointer = new_numbers[boundary.backpointer]


@kernel
def prune_backpointers(memory: SearchMemory, extra_costs: Floats, lattice_beam: float) -> Ints:
    """Keep the back-pointers on paths that cost at most the beam more than the best. Return their new numbers.

    `extra_costs` (back-pointers,) holds that excess where paths end, and infinity elsewhere. It is overwritten.
    """
    header = memory.header[0]
    backpointers = memory.backpointers
    for number in range(header.backpointer_count - 1, -1, -1):
        backpointer = backpointers[number]
        if backpointer.kind >= FIRST_ARRIVAL_KIND:
            behind_best_arrival = backpointer.cost - backpointers[backpointer.join].cost
            extra_costs[number] = extra_costs[backpointer.join] + behind_best_arrival
        if extra_costs[number] <= lattice_beam and backpointer.previous != NONE:
            extra_costs[backpointer.previous] = min(extra_costs[backpointer.previous], extra_costs[number])

    new_numbers = np.empty(header.backpointer_count, np.int32)
    kept = 0
    for number in range(header.backpointer_count):
        new_numbers[number] = kept
        if extra_costs[number] <= lattice_beam:
            kept += 1

    for number in range(header.backpointer_count):
        if extra_costs[number] <= lattice_beam:
            backpointers[new_numbers[number]] = backpointers[number]
            moved = backpointers[new_numbers[number]]
            if moved.previous != NONE:
                moved.previous = new_numbers[moved.previous]
            if moved.kind >= FIRST_ARRIVAL_KIND:
                moved.join = new_numbers[moved.join]
    header.backpointer_count = kept
    return new_numbers
