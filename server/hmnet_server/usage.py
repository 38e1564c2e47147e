"""What each of a server's processes has in hand, in memory that all of them see."""

import mmap
from typing import Literal, get_args

import numpy as np

Resource = Literal["streams", "cpu_cost", "uploads", "spooled_bytes"]
_ROW = np.dtype([(resource, np.float64) for resource in get_args(Resource)])


class Usage:
    """A process writes only its own row, so there is no lock for a killed one to leave held."""

    def __init__(self, process_count: int) -> None:
        self._rows = np.frombuffer(mmap.mmap(-1, process_count * _ROW.itemsize), _ROW)  # a fork shares it
        self.process_number = 0

    def set(self, resource: Resource, amount: float) -> None:
        self._rows[resource][self.process_number] = amount

    def total(self, resource: Resource) -> float:
        return float(self._rows[resource].sum())

    def forget(self, process_number: int) -> None:
        """Free what a process held when it ended."""
        self._rows[process_number] = 0
