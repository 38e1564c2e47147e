"""Workers that take calls and give their results in order."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple, TypeVar

from joblib.externals.loky import BrokenProcessPool, get_reusable_executor

from hmnet._util.blas import one_thread
from hmnet.errors import HmnetError

_IDLE_SECONDS = 300  # after which a worker leaves, as it must if its parent was killed
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
Value = TypeVar("Value")


class Pool(NamedTuple):
    submit: Callable[[Callable[[], Any]], Any]  # returns a future
    size: Callable[[], int]  # workers may join a cluster at any time

    def run(self, calls: Iterator[Callable[[], Value]]) -> Iterator[Value]:
        """Only a few calls are ahead of the one awaited, so finished results do not pile up."""
        pending, most = deque[Any](), 2 * self.size()
        try:
            for call in calls:
                pending.append(self.submit(partial(_on_one_thread, call)))
                if len(pending) > most:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            for future in pending:
                future.cancel()


def _on_one_thread(call: Callable[[], Value]) -> Value:
    with one_thread:  # more would round differently, and the model would depend on the machine
        return call()


@contextmanager
def local_pool(count: int) -> Iterator[Pool]:
    """joblib.Parallel is not used because it polls, which leaves the workers idle at the end of every pass."""
    executor = get_reusable_executor(count, timeout=_IDLE_SECONDS, env=_ONE_THREAD)
    try:
        yield Pool(executor.submit, lambda: count)
    except BrokenProcessPool as error:
        raise HmnetError(
            "a worker died, perhaps for lack of memory; run the command again, with fewer --jobs"
        ) from error
    except KeyboardInterrupt:
        executor.shutdown(kill_workers=True)
        raise
