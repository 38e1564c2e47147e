"""Steps whose results are cached by their inputs, and the workers that share their load."""

import logging
import os
import pickle
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import partial, reduce
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

import joblib
from threadpoolctl import threadpool_limits

from hmnet._util.cores import usable_cores
from hmnet.errors import InputError
from hmnet_training.pool import Pool, local_pool

log = logging.getLogger("hmnet.training")
_STEP_FORMAT = 4  # raise it when a change to the code makes cached steps wrong
Arguments = ParamSpec("Arguments")
Item = TypeVar("Item")
Value = TypeVar("Value")


class Workspace:
    """A folder of finished steps. Running a recipe again, after a kill or a change, repeats only what is missing."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self.seconds: dict[str, float] = {}  # that each step asked for took, now or when it was cached
        try:
            (self.folder / "steps").mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot work in {folder}: {error.strerror}") from None

    def step(self, function: Callable[Arguments, Value], *args: Arguments.args, **kwargs: Arguments.kwargs) -> Value:
        name = function.__name__
        path = self.folder / "steps" / f"{name}-{joblib.hash((_STEP_FORMAT, args, kwargs))}"
        if not path.exists():
            started = time.monotonic()
            # It gets copies, because what it caches on its arguments would change their keys.
            own_args, own_kwargs = pickle.loads(pickle.dumps((args, kwargs)))
            save((function(*own_args, **own_kwargs), time.monotonic() - started), path)
            log.info("%s: %.1f s", name.replace("_", " "), time.monotonic() - started)
        # Even a fresh result is read back, so that later steps get the same key on resuming.
        value, self.seconds[path.name] = restore(path)
        return cast("Value", value)

    def folder_for(self, *inputs: object) -> Path:
        """Return a folder that belongs to these inputs, for results that are too large to hold in memory."""
        folder = self.folder / "data" / str(joblib.hash((_STEP_FORMAT, inputs)))
        folder.mkdir(parents=True, exist_ok=True)
        return folder


_pool: ContextVar[Pool | None] = ContextVar("pool", default=None)
_local_count = ContextVar("local_count", default=1)


@contextmanager
def workers(count: int | None, cluster: Pool | None = None) -> Iterator[None]:
    """Let `each` use a cluster, or this many processes, or one per core."""
    with ExitStack() as stack:
        count = count or usable_cores()
        pool = cluster or (stack.enter_context(local_pool(count)) if count > 1 else None)
        stack.enter_context(threadpool_limits(1))
        stack.callback(_pool.reset, _pool.set(pool))
        stack.callback(_local_count.reset, _local_count.set(count))
        yield


def local_worker_count() -> int:
    return _local_count.get()


def each(
    function: Callable[Concatenate[Item, Arguments], Value],
    items: Iterable[Item],
    *args: Arguments.args,
    **kwargs: Arguments.kwargs,
) -> Iterator[Value]:
    """Apply a function to every item on the workers; yield the results in order."""
    calls, pool = (partial(function, item, *args, **kwargs) for item in items), _pool.get()
    return pool.run(calls) if pool else (call() for call in calls)


def batched(items: Sequence[Item], size: int) -> Iterator[Sequence[Item]]:
    return (items[start : start + size] for start in range(0, len(items), size))


def dealt(items: Sequence[Item], size: float = 3, least: int = 4) -> list[Sequence[Item]]:
    """Deal items out like cards, into hands of about a size. An even number of hands keeps two cores busy."""
    count = min(len(items), max(least, 2 * round(len(items) / size / 2)))
    return [items[number::count] for number in range(count)]


def total(parts: Iterable[Value]) -> Value:
    """Add up arrays, or named tuples of them, in order, so that the sum is the same with any number of workers."""

    def add(left: Any, right: Any) -> Any:
        return type(left)(*map(add, left, right)) if isinstance(left, tuple) else left + right

    return reduce(add, parts)


def save(value: object, path: Path) -> Path:
    """Write a file of the workspace so that a kill never leaves half of it."""
    unfinished = path.with_name(f"{path.name}.{os.getpid()}.partial")
    with unfinished.open("wb") as file:
        pickle.dump(value, file, pickle.HIGHEST_PROTOCOL)
    return unfinished.replace(path)


def restore(path: Path) -> Any:
    with path.open("rb") as file:
        return pickle.load(file)
