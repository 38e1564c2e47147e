"""Steps whose results are cached by their inputs, and the workers that share their load."""

import logging
import pickle
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import reduce
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

import joblib
from threadpoolctl import threadpool_limits

log = logging.getLogger("hmnet.training")
_STEP_FORMAT = 1  # raise it when a change to the code makes cached steps wrong
Arguments = ParamSpec("Arguments")
Item = TypeVar("Item")
Value = TypeVar("Value")


class Workspace:
    """A folder of finished steps. Running a recipe again, after a kill or a change, repeats only what is missing."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        (self.folder / "steps").mkdir(parents=True, exist_ok=True)

    def step(self, function: Callable[Arguments, Value], *args: Arguments.args, **kwargs: Arguments.kwargs) -> Value:
        name = function.__name__
        path = self.folder / "steps" / f"{name}-{joblib.hash((_STEP_FORMAT, args, kwargs))}"
        if not path.exists():
            started = time.monotonic()
            own_args, own_kwargs = pickle.loads(
                pickle.dumps((args, kwargs))
            )  # what it caches on them would change keys
            save(function(*own_args, **own_kwargs), path)
            log.info("%s: %.1f s", name.replace("_", " "), time.monotonic() - started)
        return cast("Value", restore(path))  # even when fresh, so that later steps get the same key on resuming

    def folder_for(self, *inputs: object) -> Path:
        """Return a folder that belongs to these inputs, for results that are too large to hold in memory."""
        folder = self.folder / "data" / str(joblib.hash(inputs))
        folder.mkdir(parents=True, exist_ok=True)
        return folder


@contextmanager
def workers(count: int | None) -> Iterator[None]:
    """Let `each` and `total` use this many processes, or one per core, with one BLAS thread apiece."""
    config = joblib.parallel_config("loky", n_jobs=count or -1, inner_max_num_threads=1, max_nbytes=None)
    with config, threadpool_limits(1):
        yield


def each(
    function: Callable[Concatenate[Item, Arguments], Value],
    items: Iterable[Item],
    *args: Arguments.args,
    **kwargs: Arguments.kwargs,
) -> Iterator[Value]:
    """Apply a function to every item on the workers; yield the results in order."""
    calls = (joblib.delayed(function)(item, *args, **kwargs) for item in items)
    yield from joblib.Parallel(return_as="generator", batch_size=1)(calls)


def total(parts: Iterable[Value]) -> Value:
    """Add up arrays, or named tuples of them, in order, so that the sum is the same with any number of workers."""

    def add(left: Any, right: Any) -> Any:
        return type(left)(*map(add, left, right)) if isinstance(left, tuple) else left + right

    return reduce(add, parts)


def save(value: object, path: Path) -> Path:
    """Write a file of the workspace so that a kill never leaves half of it."""
    partial = path.with_suffix(".partial")
    partial.write_bytes(pickle.dumps(value, pickle.HIGHEST_PROTOCOL))
    return partial.replace(path)


def restore(path: Path) -> Any:
    return pickle.loads(path.read_bytes())
