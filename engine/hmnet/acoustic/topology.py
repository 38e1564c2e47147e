"""An HMnet: a network of shared states, in which every phone in context has one path."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from hmnet._util.arrays import Arrays, Flags, Floats, Ints, within

MAX_PATH = 4  # states of one phone
STAY, STEP, SKIP = range(3)  # transitions, numbered by how far along a path they go
_SEEN_TRIPHONES_KEY = "heard"  # in saved files


@dataclass(frozen=True)
class HMnet:
    """Stepping or skipping to just past the last state of a path leaves the phone. The pause has no context."""

    triphones: Ints  # (left, centre, right) -> path
    paths: Ints  # (paths, MAX_PATH) states, padded with -1
    transitions: Floats  # (states, 3) log-probabilities of STAY, STEP and SKIP
    durations: Floats | None = None  # (phones, 2) mean and deviation of the logarithm of a phone's frames
    seen_triphones: Flags | None = None  # (left, centre, right): whether training met the triphone

    @classmethod
    def from_table(cls, table: Ints, transitions: Floats) -> Self:
        """Make an HMnet from the states of every triphone, shaped (left, centre, right, MAX_PATH)."""
        rows = table.reshape(-1, MAX_PATH)
        keys = np.ravel_multi_index(tuple(rows.T + 1), (len(transitions) + 1,) * MAX_PATH)  # far quicker to sort
        _, firsts, inverse = np.unique(keys, return_index=True, return_inverse=True)
        return cls(inverse.reshape(table.shape[:3]).astype(np.int32), rows[firsts].astype(np.int32), transitions)

    @classmethod
    def without_context(cls, paths: Ints, transitions: Floats) -> Self:
        """Make an HMnet in which phone p always takes path p."""
        phone_count = len(paths)
        centres = np.arange(phone_count, dtype=np.int32)[None, :, None]
        return cls(np.broadcast_to(centres, (phone_count,) * 3).copy(), paths, transitions)

    @property
    def state_count(self) -> int:
        return len(self.transitions)

    @property
    def pause_states(self) -> Ints:
        path: Ints = self.paths[self.triphones[0, 0, 0]]
        return path[path >= 0]

    @property
    def uses_right_context(self) -> bool:
        return bool((self.triphones != self.triphones[:, :, :1]).any())

    def to_arrays(self) -> Arrays:
        arrays: Arrays = {"triphones": self.triphones, "paths": self.paths, "transitions": self.transitions}
        if self.durations is not None:
            arrays["durations"] = self.durations
        if self.seen_triphones is not None:
            arrays[_SEEN_TRIPHONES_KEY] = self.seen_triphones
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays, phone_count: int) -> Self:
        triphones = arrays["triphones"].astype(np.int32).reshape(phone_count, phone_count, phone_count)
        paths = arrays["paths"].astype(np.int32).reshape(-1, MAX_PATH)
        transitions = arrays["transitions"].astype(np.float32).reshape(-1, 3)
        _check_network(triphones, paths, transitions)

        durations = None
        if "durations" in arrays:
            durations = arrays["durations"].astype(np.float32).reshape(phone_count, 2)
            if not (np.isfinite(durations).all() and (durations[:, 1] > 0).all()):
                raise ValueError("the phones' durations are not valid")
        seen = None
        if _SEEN_TRIPHONES_KEY in arrays:
            seen = arrays[_SEEN_TRIPHONES_KEY].astype(bool).reshape(triphones.shape)
        return cls(triphones, paths, transitions, durations, seen)


def _check_network(triphones: Ints, paths: Ints, transitions: Floats) -> None:
    is_padding = paths < 0
    state_after_padding = is_padding[:, :-1] & ~is_padding[:, 1:]
    padded_at_end = not is_padding[:, 0].any() and not state_after_padding.any()
    in_range = within(triphones, 0, len(paths)) and within(paths, -1, len(transitions))
    passable = (transitions <= 0).all() and np.isfinite(transitions[:, STEP]).all()
    if not (in_range and padded_at_end and passable):
        raise ValueError("the HMnet's arrays disagree")
