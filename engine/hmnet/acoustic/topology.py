"""An HMnet: a network of shared states, in which every phone in context has one path."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from hmnet._util.arrays import Arrays, Flags, Floats, Ints, within

MAX_PATH = 4
STAY, STEP, SKIP = range(3)


@dataclass(frozen=True)
class HMnet:
    """Stepping or skipping to just past the last state of a path leaves the phone. The pause has no context."""

    triphones: Ints  # (left, centre, right) -> path
    paths: Ints  # (paths, MAX_PATH) states, padded with -1
    transitions: Floats  # (states, 3) log-probabilities of STAY, STEP and SKIP
    durations: Floats | None = None  # (phones, 2) mean and deviation of the logarithm of a phone's frames
    heard: Flags | None = None  # (left, centre, right): whether training met the triphone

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
        phones = len(paths)
        return cls(
            np.broadcast_to(np.arange(phones, dtype=np.int32)[:, None], (phones,) * 3).copy(), paths, transitions
        )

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
        return {name: array for name, array in vars(self).items() if array is not None}

    @classmethod
    def from_arrays(cls, arrays: Arrays, phone_count: int) -> Self:
        triphones = arrays["triphones"].astype(np.int32).reshape(phone_count, phone_count, phone_count)
        paths = arrays["paths"].astype(np.int32).reshape(-1, MAX_PATH)
        transitions = arrays["transitions"].astype(np.float32).reshape(-1, 3)
        padded_at_end = (paths[:, 0] >= 0).all() and not ((paths[:, :-1] < 0) & (paths[:, 1:] >= 0)).any()
        in_range = within(triphones, 0, len(paths)) and within(paths, -1, len(transitions))
        if not (in_range and padded_at_end and (transitions <= 0).all() and np.isfinite(transitions[:, STEP]).all()):
            raise ValueError("the HMnet's arrays disagree")
        durations = arrays["durations"].astype(np.float32).reshape(phone_count, 2) if "durations" in arrays else None
        if durations is not None and not (np.isfinite(durations).all() and (durations[:, 1] > 0).all()):
            raise ValueError("the phones' durations are not valid")
        heard = arrays["heard"].astype(bool).reshape(triphones.shape) if "heard" in arrays else None
        return cls(triphones, paths, transitions, durations, heard)
