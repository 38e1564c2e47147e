"""Workers that take calls and give their results in order."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple, TypeVar

from joblib.externals.loky import BrokenProcessPool, get_reusable_executor

from hmnet._util.blas import one_thread
from hmnet.errors import HmnetError

_IDLE_SECONDS = 300  # after which a worker leaves
_PARENT_CHECK_SECONDS = 0.5
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
Value = TypeVar("Value")


class Pool(NamedTuple):
    """Local processes or a cluster, behind one interface."""

    submit: Callable[[Callable[[], Any]], Any]  # returns a future
    size: Callable[[], int]  # workers may join a cluster at any time

    def run(self, calls: Iterator[Callable[[], Value]]) -> Iterator[Value]:
        """Only a few calls are ahead of the one awaited, so finished results do not pile up."""
        pending = deque[Any]()
        most_ahead = 2 * self.size()
        try:
            for call in calls:
                pending.append(self.submit(partial(_on_one_thread, call)))
                if len(pending) > most_ahead:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            for future in pending:
                future.cancel()


def _on_one_thread(call: Callable[[], Value]) -> Value:
    with one_thread:  # more would round differently, and the model would depend on the machine
        return call()


def _exit_with_parent(parent: int) -> None:
    """A killed parent cannot stop its workers, so each watches for being orphaned, even in the midst of a call."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_PARENT_CHECK_SECONDS)
        os._exit(1)

    if os.name == "posix":  # elsewhere an orphan keeps its parent's id, and leaves when it is idle
        threading.Thread(target=watch, daemon=True).start()


@contextmanager
def local_pool(count: int) -> Iterator[Pool]:
    """joblib.Parallel is not used because it polls, which leaves the workers idle at the end of every pass."""
    executor = get_reusable_executor(
        count, timeout=_IDLE_SECONDS, env=_ONE_THREAD, initializer=_exit_with_parent, initargs=(os.getpid(),)
    )
    try:
        yield Pool(executor.submit, lambda: count)
    except BrokenProcessPool as error:
        raise HmnetError(
            "a worker died, perhaps for lack of memory; run the command again, with fewer --jobs"
        ) from error
    except KeyboardInterrupt:
        executor.shutdown(kill_workers=True)
        raise
