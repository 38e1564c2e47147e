"""Steps whose results are cached by their inputs, and the workers that share their load."""

import errno
import inspect
import logging
import pickle
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from functools import partial, reduce
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

import joblib
from threadpoolctl import threadpool_limits

from hmnet._util.cores import usable_cores
from hmnet._util.files import whole_file
from hmnet.errors import HmnetError, InputError
from hmnet_training.code_hash import code_hash
from hmnet_training.pool import Pool, local_pool

log = logging.getLogger("hmnet.training")
_OWNER_ONLY = 0o700
Arguments = ParamSpec("Arguments")
Item = TypeVar("Item")
Value = TypeVar("Value")


class Workspace:
    """A folder of finished steps. Running a recipe again, after a kill or a change, repeats only what is missing."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self.seconds: dict[str, float] = {}  # that each step asked for took, now or when it was cached
        try:
            self.folder.mkdir(_OWNER_ONLY, parents=True, exist_ok=True)
            # These hold people's voices and words. A folder that was there before keeps its own mode.
            for private in (self.folder / "steps", self.folder / "data"):
                private.mkdir(_OWNER_ONLY, exist_ok=True)
                with suppress(OSError):  # some file systems have no modes
                    private.chmod(_OWNER_ONLY)
        except OSError as error:
            raise InputError(f"cannot work in {folder}: {error.strerror}") from None

    def step(self, function: Callable[Arguments, Value], *args: Arguments.args, **kwargs: Arguments.kwargs) -> Value:
        """Return the function's result, from the cache if this code has already run on these arguments."""
        name = function.__name__
        path = self.folder / "steps" / f"{name}-{_key(function, args, kwargs)}"
        if not path.exists():
            started = time.monotonic()
            # It gets copies, because what it caches on its arguments would change their keys.
            own_args, own_kwargs = pickle.loads(pickle.dumps((args, kwargs)))
            with self._explaining_full_disk():
                result = function(*own_args, **own_kwargs)
            seconds = time.monotonic() - started
            save((result, seconds), path)
            log.info("%s: %.1f s", name.replace("_", " "), seconds)
        # Even a fresh result is read back, so that later steps get the same key on resuming.
        value, seconds = restore(path)
        self.seconds[path.name] = seconds
        return cast("Value", value)

    def folder_for(self, *inputs: object) -> Path:
        """Return a folder for results that are too large to hold in memory.

        The inputs should start with the function that fills it, so that changed code gets a new one.
        """
        folder = self.folder / "data" / _key(*inputs)
        with self._explaining_full_disk():
            folder.mkdir(exist_ok=True)
        return folder

    @contextmanager
    def _explaining_full_disk(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise HmnetError(f"cannot write in {self.folder}: {error.strerror}") from None
            raise


def _key(*inputs: object) -> str:
    """A function counts by its code."""
    return str(joblib.hash([code_hash(item) if inspect.isfunction(item) else item for item in inputs]))


_pool: ContextVar[Pool | None] = ContextVar("pool", default=None)
_local_count = ContextVar("local_count", default=1)


@contextmanager
def workers(count: int | None, cluster: Pool | None = None) -> Iterator[None]:
    """Let `each` use a cluster, or this many processes, or one per core."""
    with ExitStack() as stack:
        count = count or usable_cores()
        pool = cluster
        if not pool and count > 1:
            pool = stack.enter_context(local_pool(count))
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
    calls = (partial(function, item, *args, **kwargs) for item in items)
    pool = _pool.get()
    return pool.run(calls) if pool else (call() for call in calls)


def batched(items: Sequence[Item], size: int) -> Iterator[Sequence[Item]]:
    return (items[start : start + size] for start in range(0, len(items), size))


def dealt(items: Sequence[Item], size: float = 3, least: int = 4) -> list[Sequence[Item]]:
    """Deal items into parts of about a size. An even number of parts keeps two cores busy."""
    even_count = 2 * round(len(items) / size / 2)
    return dealt_into(items, max(least, even_count))


def dealt_into(items: Sequence[Item], count: int) -> list[Sequence[Item]]:
    """Deal items round-robin into so many parts, or fewer if some would be empty."""
    return [items[number::count] for number in range(min(count, len(items)))]


def thinned(items: Sequence[Item], most: int) -> Sequence[Item]:
    """Return at most so many of the items, evenly spaced."""
    return items[:: len(items) // most + 1]


def total(parts: Iterable[Value]) -> Value:
    """Add up arrays, or named tuples of them, in order, so that the sum is the same with any number of workers."""

    def add(left: Any, right: Any) -> Any:
        if isinstance(left, tuple):
            return type(left)(*map(add, left, right))
        return left + right

    return reduce(add, parts)


def save(value: object, path: Path) -> Path:
    """Write a file of the workspace, whole or not at all."""
    with whole_file(path) as file:
        pickle.dump(value, file, pickle.HIGHEST_PROTOCOL)
    return path


def restore(path: Path) -> Any:
    with path.open("rb") as file:
        return pickle.load(file)
