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

from hmnet.errors import InputError

log = logging.getLogger("hmnet.training")
_STEP_FORMAT = 3  # raise it when a change to the code makes cached steps wrong
Arguments = ParamSpec("Arguments")
Item = TypeVar("Item")
Value = TypeVar("Value")
Runner = Callable[[Iterator[Callable[[], Any]]], Iterator[Any]]  # yields each call's result, in order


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
            own_args, own_kwargs = pickle.loads(
                pickle.dumps((args, kwargs))
            )  # what it caches on them would change keys
            save((function(*own_args, **own_kwargs), time.monotonic() - started), path)
            log.info("%s: %.1f s", name.replace("_", " "), time.monotonic() - started)
        value, self.seconds[path.name] = restore(
            path
        )  # even when fresh, so that later steps get the same key on resuming
        return cast("Value", value)

    def folder_for(self, *inputs: object) -> Path:
        """Return a folder that belongs to these inputs, for results that are too large to hold in memory."""
        folder = self.folder / "data" / str(joblib.hash((_STEP_FORMAT, inputs)))
        folder.mkdir(parents=True, exist_ok=True)
        return folder


def _run_locally(calls: Iterator[Callable[[], Any]]) -> Iterator[Any]:
    yield from joblib.Parallel(return_as="generator", batch_size=1)((call, (), {}) for call in calls)


_runner: ContextVar[Runner] = ContextVar("runner", default=_run_locally)


@contextmanager
def workers(count: int | None, cluster: Runner | None = None) -> Iterator[None]:
    """Let `each` use a cluster, or this many processes, or one per core; each with one BLAS thread."""
    with ExitStack() as stack:
        stack.enter_context(
            joblib.parallel_config("loky", n_jobs=count or -1, inner_max_num_threads=1, max_nbytes=None)
        )
        stack.enter_context(threadpool_limits(1))
        stack.callback(_runner.reset, _runner.set(cluster or _run_locally))
        yield


def each(
    function: Callable[Concatenate[Item, Arguments], Value],
    items: Iterable[Item],
    *args: Arguments.args,
    **kwargs: Arguments.kwargs,
) -> Iterator[Value]:
    """Apply a function to every item on the workers; yield the results in order."""
    return _runner.get()(partial(function, item, *args, **kwargs) for item in items)


def batched(items: Sequence[Item], size: int) -> Iterator[Sequence[Item]]:
    return (items[start : start + size] for start in range(0, len(items), size))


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
