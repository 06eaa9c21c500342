"""How every hot loop is compiled."""

import logging
import re
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from streamsal.core.host import PACKAGE

Function = TypeVar("Function", bound=Callable[..., Any])
_IMPORT = re.compile(rb"^from streamsal\.([\w.]+) import", re.MULTILINE)


def kernel(function: Function) -> Function:
    """Compiles on first use, without the GIL: the pipeline's threads are the parallelism.

    Kernels stick to loops and scalars, as each NumPy expression adds to the first run's wait.
    """
    options = {"nogil": True, "fastmath": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    # Otherwise a kernel calls one copy of another when just compiled and a second when cached.
    # Those round differently, so the first run's results would differ from all later ones.
    options["forceinline"] = True
    # Numba checks only the kernel's own file, though it compiles in what that imports: other
    # kernels, and constants. It names the cache after the function, so the name covers the rest.
    function.__qualname__ += f"_{_fingerprint(Path(function.__code__.co_filename)):08x}"
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # Neither the package's folder nor the user's cache can be written.
        _notice.text = (
            "Compiling for this CPU, on every run: no cache folder can be written. "
            "Set NUMBA_CACHE_DIR to a writable folder to compile only once."
        )
        return cast(Function, numba.njit(**options)(function))


@cache
def _fingerprint(file: Path) -> int:
    """A checksum of all our modules that `file` imports, directly or through others."""
    files = [file]
    for each in files:
        files += [imported for imported in _read(each)[1] if imported not in files]
    return sum(_read(each)[0] for each in files[1:]) % 2**32


@cache
def _read(file: Path) -> tuple[int, list[Path]]:
    """A module's checksum, and the files of ours that it imports."""
    source = file.read_bytes() if file.is_file() else b""
    names = {name.decode().replace(".", "/") for name in _IMPORT.findall(source)}
    return zlib.crc32(source), [PACKAGE / f"{name}.py" for name in names]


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
