"""How kernels are compiled: cached on disk, and without the GIL so that threads decode in parallel."""

import hashlib
import logging
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.extending import is_jitted

Function = TypeVar("Function", bound=Callable[..., Any])


@cache
def _fingerprint(module_name: str) -> str:
    """Hash a module's source, and the kernels, constants and types that it has imported."""
    module = sys.modules[module_name]
    digest = hashlib.sha256(Path(str(module.__file__)).read_bytes())
    for value in vars(module).values():
        if is_jitted(value):
            digest.update(value.py_func.__qualname__.encode())  # it ends in its own module's fingerprint
        elif isinstance(value, int | float | np.generic | np.dtype):
            digest.update(repr(value).encode())
        elif isinstance(value, type):
            digest.update(repr((value, getattr(value, "_fields", ()))).encode())
    return digest.hexdigest()[:8]


class _QuickCache(FunctionCache):  # type: ignore[misc]
    """numba's own cache sets up the whole compiler, for half a second. Compiled code needs only the runtime."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


def _compiler(cached: bool = True, **options: Any) -> Callable[[Function], Function]:
    def compile_on_first_call(function: Function) -> Function:
        # numba names a cache file after the function, and sees no change outside the function's own file.
        function.__qualname__ += f"_{_fingerprint(function.__module__)}"
        dispatcher = numba.njit(nogil=True, error_model="numpy", **options)(function)
        if cached and is_jitted(dispatcher):  # not under NUMBA_DISABLE_JIT
            with suppress(RuntimeError):  # there is no writable folder, so each start compiles again
                dispatcher._cache = _QuickCache(function)
        return cast("Function", dispatcher)

    return compile_on_first_call


kernel = _compiler()
# For sums that should become SIMD code. Infinities keep their meaning, unlike with fastmath=True.
vector_kernel = _compiler(fastmath={"reassoc", "contract", "nsz"})
# For code that allocates nothing. Counting references to the arrays it passes on would cost more than its work.
bare_kernel = _compiler(_nrt=False)
# For a step of a bare kernel: it becomes part of its caller, so its arguments cost nothing. Python cannot call it.
inline_kernel = _compiler(cached=False, _nrt=False, forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True)


class _CompilationNotice(event.Listener):  # type: ignore[misc]
    """Explains the wait, the first time that a kernel is compiled."""

    given = False

    def on_start(self, _: object) -> None:
        if not self.given:
            self.given = True
            logging.getLogger("hmnet").info("Compiling kernels for this CPU. This happens once.")

    def on_end(self, _: object) -> None:
        pass


event.register("numba:compile", _CompilationNotice())
