"""Gives freed memory back to the system.

glibc keeps what is freed in the arena of the thread that asked for it. Each segment and each
reconnection starts an encoder or a decoder on new threads, so a long run would fill arena after
arena with memory that nothing uses.
"""

import ctypes
import sys
import time

_INTERVAL = 5.0  # seconds


class _Heap:
    def __init__(self) -> None:
        libc = ctypes.CDLL(None) if sys.platform == "linux" else None
        self._trim = getattr(libc, "malloc_trim", None)  # Only glibc has it.
        self._due = 0.0

    def trim_if_due(self) -> None:
        """Cheap enough for every frame of every source."""
        if self._trim and (now := time.monotonic()) >= self._due:
            self._due = now + _INTERVAL
            self._trim(ctypes.c_size_t(0))


HEAP = _Heap()
