"""Still images: one file for a photo, or a numbered PNG for each frame of a video."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias

import cv2

from streamsal.core.geometry import Array
from streamsal.errors import OutputError
from streamsal.media.frame import Frame
from streamsal.outputs.paths import PARTIAL_FRAMES, frames_in
from streamsal.outputs.sink import Sink
from streamsal.results import Result

Render: TypeAlias = Callable[[Result], Array]


def save(path: Path, image: Array) -> None:
    """Unlike `cv2.imwrite`, takes any name and says why a write fails."""
    encoded, data = cv2.imencode(path.suffix.lower(), image)
    if not encoded:
        raise OutputError(f"{path}: the image does not fit this format")
    try:
        path.write_bytes(data.data)
    except OSError:
        if path.is_file():
            path.unlink()
        raise


class Photo(Sink):
    def __init__(self, target: Path, render: Render) -> None:
        super().__init__(target, live=False)
        self._render = render

    def write(self, frame: Frame, result: Result) -> None:
        save(Path(self.cleared_target()), self._render(result))


class Sequence(Sink):
    """A file's frames gather in a folder inside the final one, and move up when all are there."""

    def __init__(self, folder: Path, live: bool, render: Render) -> None:
        super().__init__(folder, live=True)
        self._render, self._begun = render, False
        if not live:
            self.target = Path(self.final) / PARTIAL_FRAMES

    def write(self, frame: Frame, result: Result) -> None:
        folder = Path(self.target)
        if not self._begun:
            folder.mkdir(exist_ok=True)
            _clear(folder)
            self._begun = True
        save(folder / f"{result.frame:05}.png", self._render(result))

    def publish(self) -> None:
        if folder := self.unfinished:
            _clear(folder.parent)
            for picture in reversed(frames_in(folder)):  # The first marks the set as whole.
                picture.replace(folder.parent / picture.name)
            folder.rmdir()


def _clear(folder: Path) -> None:
    """Frames of an earlier, longer run would pass for part of this one."""
    for picture in frames_in(folder):
        picture.unlink()
