"""How every hot loop is compiled."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compiles on first use, without the GIL: the pipeline's threads are the parallelism.

    Kernels stick to loops and scalars, as each NumPy expression adds to the first run's wait.
    """
    options = {"nogil": True, "fastmath": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # Neither the package's folder nor the user's cache can be written.
        _notice.text = (
            "Compiling for this CPU, on every run: no cache folder can be written. "
            "Set NUMBA_CACHE_DIR to a writable folder to compile only once."
        )
        return cast(Function, numba.njit(**options)(function))


class _CompileNotice(event.Listener):  # type: ignore[misc]
    text: str | None = "Compiling for this CPU. This happens once and takes a few seconds."

    def on_start(self, started: Any) -> None:
        if self.text and started.data["dispatcher"].__module__.startswith("streamsal"):
            logging.getLogger(__name__).info(self.text)
            self.text = None

    def on_end(self, ended: Any) -> None:
        pass


_notice = _CompileNotice()
event.register("numba:compile", _notice)
