"""Keeps room on the disk for an MP4's index, which is written last and which players need."""

import errno
import os
import shutil
from pathlib import Path

_INDEX_ENTRY = 40  # bytes for each packet, at most
_SPARE = 2**20  # bytes, for what other outputs write between two checks


class IndexRoom:
    def __init__(self, path: Path) -> None:
        self._path, self._final_size = path, 0
        self._is_known = shutil.disk_usage(path).free > 0  # Some file systems always say 0.

    def take(self, size: int) -> None:
        """Raises as a full disk would, if a packet of `size` bytes would leave too little."""
        self._final_size += size + _INDEX_ENTRY
        try:
            needed = self._final_size - self._path.stat().st_size + _SPARE
            fits = not self._is_known or shutil.disk_usage(self._path).free >= needed
        except OSError:  # The file has been moved, which finishing it will report.
            return
        if not fits:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
