"""Files, segments and folders of frames as they are written. They take their names when whole."""

import os
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from streamsal.outputs.destinations import Series
from streamsal.outputs.names import FRAME_NAME, claim_partial, descriptor_of, frame_name, is_device
from streamsal.outputs.permit import Permit


def write_all(file: BinaryIO, data: bytes | memoryview) -> None:
    """An unbuffered file may take only a part at a time."""
    rest = memoryview(data).cast("B")
    while rest:
        rest = rest[file.write(rest) :]


class OutputFile:
    """Touches nothing until it is claimed, so a source that fails to start costs nothing."""

    def __init__(self, path: Path, permit: Permit, in_place: bool) -> None:
        """A live recording grows `in_place`, as it has no end to wait for."""
        self.is_device = is_device(path)
        self._final = path if self.is_device else path.resolve()
        self._permit, self._in_place = permit, in_place
        self._made: tuple[Path, os.stat_result] | None = None
        self.size = 0  # once it is finished

    @property
    def unfinished(self) -> Path | None:
        return self._made[0] if self._made and not self._in_place else None

    def claim(self) -> Path | str:
        """Where FFmpeg is to write: an empty file of our own, or the device."""
        final, permit = self._final, self._permit
        if self.is_device:
            descriptor = descriptor_of(final)
            return final if descriptor is None else f"pipe:{descriptor}"
        if self._in_place:
            permit.remove(final)
            permit.create(path := final, final)
        else:
            path = claim_partial(final, lambda name: permit.create(name, final))
        self._made = path, path.stat()
        return path

    def open(self) -> BinaryIO:
        """Claims the file, and opens it unbuffered."""
        descriptor = descriptor_of(self._final) if self.is_device else None
        return open(self.claim() if descriptor is None else os.dup(descriptor), "wb", buffering=0)

    def finish(self, whole: bool) -> None:
        """Call once it is closed."""
        if not self._made:
            return
        path, claimed = self._made
        if not path.exists() or not os.path.samestat(claimed, path.stat()):
            self._made = None
            raise OSError("another program or run has removed or replaced it meanwhile")
        self.size = path.stat().st_size
        if self._in_place:
            self._permit.inherit(path, path)
        elif whole:
            self._permit.move(path, self._final)
        elif self.size:
            return
        else:
            path.unlink()
        self._made = None
        if whole or self._in_place:
            self._permit.record([self._final])


class FileSeries:
    """A video's segments. Unless `in_place`, they take their names when all are there."""

    def __init__(self, names: Series, permit: Permit, in_place: bool) -> None:
        self._names, self._permit, self._in_place = names, permit, in_place
        self._waiting: dict[OutputFile, Path] = {}
        self._begun = False
        self.size = 0  # of those that are finished

    @property
    def unfinished(self) -> Path | None:
        return next(filter(None, (file.unfinished for file in self._waiting)), None)

    def add(self, label: str | int) -> OutputFile:
        if self._in_place and self._names.numbered and not self._begun:
            self._clear()
        path, self._begun = self._names.path(label), True
        file = OutputFile(path, self._permit, self._in_place)
        self._waiting[file] = path.resolve()
        return file

    def closed(self, file: OutputFile) -> None:
        """A live recording lets go of each segment, which is then the user's to move or delete."""
        if self._in_place:
            del self._waiting[file]
            file.finish(whole=True)
            self.size += file.size

    def finish(self, whole: bool) -> None:
        if whole and not self._in_place:
            for path in self._waiting.values():
                self._permit.check(path)
            self._clear()
        for file in reversed(self._waiting):  # The first marks the set as whole.
            file.finish(whole)
            self.size += file.size

    def _clear(self) -> None:
        """Segments of an earlier, longer run would pass for part of this one."""
        for path in map(Path.resolve, self._names.existing()):
            if path in self._permit.replaceable:
                self._permit.remove(path)


class FrameFolder:
    """Unless `in_place`, frames gather in a folder inside it, and move up when all are there."""

    def __init__(self, folder: Path, permit: Permit, in_place: bool) -> None:
        self._final, self._permit, self._in_place = folder.resolve(), permit, in_place
        self._folder: Path | None = None
        self._numbers: list[range] = []  # of the frames written; a live source may run for months

    @property
    def unfinished(self) -> Path | None:
        return None if self._in_place else self._folder

    def add(self, number: int, data: bytes | memoryview) -> None:
        if self._folder is None:
            self._folder = self._begin()
        path = self._folder / frame_name(number)
        self._permit.create(path, self._final / path.name)
        try:
            path.write_bytes(data)
        except OSError:
            path.unlink()
            raise
        follows = self._numbers and self._numbers[-1].stop == number
        self._numbers.append(range(self._numbers.pop().start if follows else number, number + 1))
        if self._in_place:
            self._permit.inherit(path, path)
            self._permit.record([path])

    def finish(self, whole: bool) -> None:
        if not whole or not (folder := self.unfinished):
            return
        finals = [self._final / frame_name(number) for run in self._numbers for number in run]
        for final in finals:
            self._permit.check(final)
        self._clear()
        for final in reversed(finals):  # The first marks the set as whole.
            self._permit.move(folder / final.name, final)
        self._permit.record(finals)
        self._folder = None
        with suppress(OSError):  # A file browser may have left something in it.
            folder.rmdir()

    def _begin(self) -> Path:
        if not self._in_place:
            return claim_partial(self._final / "frames", Path.mkdir)
        self._clear()
        return self._final

    def _clear(self) -> None:
        """Frames of an earlier, longer run would pass for part of this one."""
        for path in self._permit.replaceable:
            if path.parent == self._final and FRAME_NAME.fullmatch(path.name):
                self._permit.remove(path)
