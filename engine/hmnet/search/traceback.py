"""Looking back along the trail: the best path, the words that are settled, and the marks that can go."""

import numpy as np

from hmnet._util.arrays import Floats, Ints, Records
from hmnet._util.jit import kernel
from hmnet.search.beam import NEVER
from hmnet.search.tokens import EXIT, JOIN, WORD, Workspace


@kernel
def best_token(work: Workspace) -> tuple[int, int]:
    """Return the path that the best token is on, and its latest mark."""
    best, path, trail = NEVER, -1, work.boundaries[0].trail
    for instance in work.instances[: work.head[0].instances]:
        for place in range(EXIT):
            if instance.cost[place] < best:
                best, path, trail = instance.cost[place], instance.path, instance.trail[place]
    return path, trail


@kernel
def live_voices(work: Workspace, paths_per_voice: int) -> int:
    """Return a bit for each voice set that still has a token."""
    voices = 0
    for instance in work.instances[: work.head[0].instances]:
        voices |= 1 << (instance.path // paths_per_voice)
    return voices


@kernel
def trace(marks: Records, last: int, only_words: bool) -> Ints:
    """Return the marks on the best path to `last`, oldest first."""
    count, mark = 0, last
    while mark >= 0:
        count += marks[mark].kind == WORD or not only_words
        mark = marks[mark].previous
    path, mark = np.empty(count, np.int32), last
    while count:
        if marks[mark].kind == WORD or not only_words:
            count -= 1
            path[count] = mark
        mark = marks[mark].previous
    return path


@kernel
def commit(work: Workspace, words: Ints, deadline: int) -> int:
    """Kill the tokens that disagree with the `words` ending by frame `deadline`; return how many all tokens share."""
    head, marks = work.head[0], work.marks
    required = 0
    while required < len(words) and marks[words[required]].frame <= deadline:
        required += 1
    shared = np.empty(head.marks, np.int32)  # twice the number of words in common, plus one after a difference
    for number in range(head.marks):
        mark = marks[number]
        count = shared[mark.previous] if mark.previous >= 0 else 0
        if mark.kind == WORD and count % 2 == 0:
            count += 2 if count // 2 < len(words) and marks[words[count // 2]].label == mark.label else 1
        shared[number] = count
    agreed = len(words)
    for instance in work.instances[: head.instances]:
        for place in range(EXIT + 1):
            if instance.cost[place] < NEVER:
                count = shared[instance.trail[place]] // 2
                instance.cost[place] = instance.cost[place] if count >= required else NEVER
                agreed = min(agreed, count) if count >= required else agreed
    for boundary in work.boundaries[: head.boundaries]:
        count = shared[boundary.trail] // 2
        boundary.cost = boundary.cost if count >= required else NEVER
        agreed = min(agreed, count) if count >= required else agreed
    return agreed


@kernel
def sweep(work: Workspace, lattice_beam: float) -> None:
    """Drop the marks that are on no path within the lattice beam of a live token."""
    head = work.head[0]
    slack = np.full(head.marks, NEVER, np.float32)
    for instance in work.instances[: head.instances]:
        for place in range(EXIT + 1):
            if instance.cost[place] < NEVER:
                slack[instance.trail[place]] = 0
    for boundary in work.boundaries[: head.boundaries]:
        slack[boundary.trail] = 0
    places = compact(work, slack, lattice_beam)
    for instance in work.instances[: head.instances]:
        for place in range(EXIT + 1):
            instance.trail[place] = places[instance.trail[place]] if instance.cost[place] < NEVER else -1
    for boundary in work.boundaries[: head.boundaries]:
        boundary.trail = places[boundary.trail]


@kernel
def compact(work: Workspace, slack: Floats, lattice_beam: float) -> Ints:
    """Keep the marks on paths that cost at most the beam more than the best; return their new places.

    `slack` holds that excess for the marks at which paths end, and infinity elsewhere.
    """
    head, marks = work.head[0], work.marks
    for number in range(head.marks - 1, -1, -1):
        mark = marks[number]
        if mark.kind > JOIN:
            slack[number] = slack[mark.join] + (mark.cost - marks[mark.join].cost)
        if slack[number] <= lattice_beam and mark.previous >= 0:
            slack[mark.previous] = min(slack[mark.previous], slack[number])
    places, kept = np.empty(head.marks, np.int32), 0
    for number in range(head.marks):
        places[number] = kept
        kept += slack[number] <= lattice_beam
    for number in range(head.marks):
        if slack[number] <= lattice_beam:
            marks[places[number]] = marks[number]
            mark = marks[places[number]]
            mark.previous = places[mark.previous] if mark.previous >= 0 else -1
            mark.join = places[mark.join] if mark.kind > JOIN else -1
    head.marks = kept
    return places
