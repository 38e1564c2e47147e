"""Finding and adding the records of a search's memory.

The hash tables use linear probing and are never cleared: a slot is taken only while the live record that it names
points back at it.
"""

from hmnet._util.arrays import Ints
from hmnet._util.jit import inline_kernel
from hmnet.search.memory import EXIT, NEVER, NONE, Cost, SearchMemory


@inline_kernel
def add_backpointer(memory: SearchMemory, kind: int, previous: int, label: int, cost: Cost) -> int:
    """Append a back-pointer, and return its number. The caller has made sure of room."""
    header = memory.header[0]
    number = int(header.backpointer_count)
    header.backpointer_count += 1
    backpointer = memory.backpointers[number]
    backpointer.kind = kind
    backpointer.previous = previous
    backpointer.frame = header.frame
    backpointer.label = label
    backpointer.join = NONE
    backpointer.cost = cost
    backpointer.lm_cost = 0
    return number


@inline_kernel
def find_or_add_instance(memory: SearchMemory, node: int, depth: int, path: int, context: int, lookahead: Cost) -> int:
    """Return an instance's number, or NONE if it is new and there is no room. Pruning then narrows the beam."""
    header = memory.header[0]
    slot, number = _probe_instances(memory, header.instance_count, node, depth, path, context)
    if number == NONE and header.instance_count < len(memory.instances):
        number = header.instance_count
        header.instance_count += 1
        memory.instance_slots[slot] = number
        instance = memory.instances[number]
        instance.node = node
        instance.depth = depth
        instance.path = path
        instance.context = context
        instance.lookahead = lookahead
        instance.slot = slot
        for position in range(EXIT + 1):
            instance.cost[position] = NEVER
            instance.backpointer[position] = NONE
    return number


@inline_kernel
def move_instance(memory: SearchMemory, old: int, new: int) -> None:
    """Give an instance the number `new`, in a table that is being rebuilt and so far holds the numbers below it."""
    memory.instances[new] = memory.instances[old]
    instance = memory.instances[new]
    slot, _ = _probe_instances(memory, new, instance.node, instance.depth, instance.path, instance.context)
    instance.slot = slot
    memory.instance_slots[slot] = new


@inline_kernel
def find_or_add_boundary(memory: SearchMemory, state: int, context: int) -> int:
    """Return a boundary's number, or NONE if it is new and there is no room."""
    header = memory.header[0]
    slots = memory.boundary_slots
    slot = _first_slot(slots, state, context)
    while slots[slot] < header.boundary_count and memory.boundaries[slots[slot]].slot == slot:
        boundary = memory.boundaries[slots[slot]]
        if boundary.state == state and boundary.context == context:
            return int(slots[slot])
        slot = _next_slot(slots, slot)
    if header.boundary_count == len(memory.boundaries):
        return NONE

    number = int(header.boundary_count)
    header.boundary_count += 1
    slots[slot] = number
    boundary = memory.boundaries[number]
    boundary.state = state
    boundary.context = context
    boundary.slot = slot
    boundary.cost = NEVER
    boundary.may_pause = False
    return number


@inline_kernel
def _probe_instances(
    memory: SearchMemory, count: int, node: int, depth: int, path: int, context: int
) -> tuple[int, int]:
    """Look among the first `count` instances. Return a slot, and the instance in it or NONE if it is free."""
    slots = memory.instance_slots
    slot = _first_slot(slots, node, (path * 1021 + context) * 257 + depth)
    while slots[slot] < count and memory.instances[slots[slot]].slot == slot:
        other = memory.instances[slots[slot]]
        if other.node == node and other.path == path and other.context == context and other.depth == depth:
            return slot, slots[slot]
        slot = _next_slot(slots, slot)
    return slot, NONE


@inline_kernel
def _first_slot(slots: Ints, first_key: int, second_key: int) -> int:
    """Multiplicative hashing: the high bits of a product with a large odd number."""
    product = (first_key * 0x2545F491 + second_key) * 0x61C8864680B583EB
    return (product >> 40) & (len(slots) - 1)


@inline_kernel
def _next_slot(slots: Ints, slot: int) -> int:
    return (slot + 1) & (len(slots) - 1)
