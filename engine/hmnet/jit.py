"""How kernels are compiled: cached on disk, and without the GIL so that threads decode in parallel."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])


def _compiler(**options: Any) -> Callable[[Function], Function]:
    return cast("Callable[[Function], Function]", numba.njit(cache=True, nogil=True, error_model="numpy", **options))


kernel = _compiler()
# For sums that should become SIMD code. Infinities keep their meaning, unlike with fastmath=True.
vector_kernel = _compiler(fastmath={"reassoc", "contract", "nsz"})
# For code that allocates nothing. Counting references to the arrays it passes on would cost more than its work.
bare_kernel = _compiler(_nrt=False)


class _CompilationNotice(event.Listener):  # type: ignore[misc]
    given = False

    def on_start(self, _: object) -> None:
        if not self.given:
            self.given = True
            logging.getLogger("hmnet").info("Compiling kernels for this CPU. This happens once.")

    def on_end(self, _: object) -> None:
        pass


event.register("numba:compile", _CompilationNotice())
