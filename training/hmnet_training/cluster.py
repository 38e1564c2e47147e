"""Running jobs on Dask. It repeats the work of a worker that dies."""

import os
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from hmnet.blas import one_thread
from hmnet.errors import InputError
from hmnet_training.jobs import Runner, log

_CONNECTING_SECONDS = 15


@contextmanager
def connect(address: str | None, work: Path) -> Iterator[Runner | None]:
    if address is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask: in hmnet's folder, pip install '.[cluster]'") from None
    try:
        client = Client(address, timeout=_CONNECTING_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        if not client.nthreads():
            log.info("waiting for a worker to join %s", address)
            client.wait_for_workers(1)
        if blind := [worker for worker, sees in client.run(os.path.isdir, str(work)).items() if not sees]:
            raise InputError(f"the worker {blind[0]} cannot see {work}; workers need the same files at the same paths")
        yield partial(_run, client)


def _run(client: Any, calls: Iterator[Callable[[], Any]]) -> Iterator[Any]:
    """Only a few calls are ahead of the one awaited, so finished results do not pile up."""
    pending, most = deque[Any](), 2 * sum(client.nthreads().values()) + 1
    for call in calls:
        pending.append(client.submit(partial(_on_one_thread, call), pure=False))
        if len(pending) > most:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def _on_one_thread(call: Callable[[], Any]) -> Any:
    with one_thread:  # more would round differently, and the model would depend on the machine
        return call()
