"""Running jobs on Dask. It repeats the work of a worker that dies."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from hmnet.errors import InputError
from hmnet_training.jobs import log
from hmnet_training.pool import Pool

_CONNECTING_SECONDS = 15


@contextmanager
def connect(address: str | None, work: Path) -> Iterator[Pool | None]:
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
        for worker, has_access in client.run(os.access, str(work), os.W_OK).items():
            if not has_access:
                raise InputError(
                    f"the worker {worker} cannot write in {work}; "
                    "workers need the same files at the same paths, and must run as the same user"
                )
        yield Pool(partial(client.submit, pure=False), lambda: sum(client.nthreads().values()))
