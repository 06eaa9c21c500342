"""What we wrote inside an input folder, which later runs must tell from the user's own files.

The list is a hidden file at the top of the folder, so that it moves with the folder and every
machine of a cluster sees it.
"""

import json
import zlib
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

NAME = ".streamsal-outputs"
_SAMPLE = 2**16  # bytes


class Ledger:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()

    def covers(self, path: Path) -> bool:
        """Whether `path`, or what it links to, lies in the folder."""
        places = path.resolve(), path.parent.resolve() / path.name
        return any(place.is_relative_to(self.folder) for place in places)

    def lists(self, path: Path) -> bool:
        """Whether we wrote this file, and it has not been changed since."""
        with suppress(OSError, ValueError):
            return bool(self._entries) and self._entry(path.resolve()) in self._entries
        return False

    def add(self, paths: Iterable[Path]) -> None:
        # Without its entry a file passes for the user's, which is safe.
        with suppress(OSError):
            entries = [self._entry(path) for path in paths if path.is_relative_to(self.folder)]
            if entries:
                with open(self.folder / NAME, "ab", buffering=0) as file:
                    file.write(b"\n".join([*entries, b""]))  # In one write, as jobs share it.

    @cached_property
    def _entries(self) -> set[bytes]:
        with suppress(OSError):
            return set((self.folder / NAME).read_bytes().splitlines())
        return set()

    def _entry(self, path: Path) -> bytes:
        name = path.relative_to(self.folder).as_posix()
        with path.open("rb") as file:
            return json.dumps([name, path.stat().st_size, zlib.crc32(file.read(_SAMPLE))]).encode()
