"""Keeping matrix products on the calling thread. For ours, BLAS's own threads cost more CPU than they save time."""

import threading
from functools import cached_property
from typing import Any

from threadpoolctl import ThreadpoolController


class _OneThread:
    """The thread count is global, so the first to enter lowers it and the last to leave restores it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._counts: list[int] = []  # each library's threads, before they were lowered

    @cached_property
    def _libraries(self) -> list[Any]:
        return list(ThreadpoolController().select(user_api="blas").lib_controllers)

    def __enter__(self) -> None:
        with self._lock:
            self._users += 1
            if self._users == 1:
                self._counts = [library.get_num_threads() for library in self._libraries]
                self._set([1] * len(self._counts))

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if self._users == 0:
                self._set(self._counts)

    def _set(self, counts: list[int]) -> None:
        for library, count, original in zip(self._libraries, counts, self._counts, strict=True):
            if original != 1:
                library.set_num_threads(count)
                if library.internal_api == "openblas":  # or threadpoolctl would ignore every other thread from now on
                    library.clear_controlling_thread()


one_thread = _OneThread()
