"""The bases of still images: one file for a photo, or a numbered PNG for each frame of a video."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias

import cv2
import numpy as np

from streamsal.core.arrays import Raster
from streamsal.media.frame import Frame
from streamsal.outputs.files import FrameFolder, OutputFile
from streamsal.outputs.paths import photo_in
from streamsal.outputs.sink import Context, Sink
from streamsal.results import Result

Render: TypeAlias = Callable[[Frame, Result], Raster]  # grey, BGR or BGRA


def _encoded(image: Raster, suffix: str, exif: bytes | None = None) -> memoryview:
    kinds, blocks = (
        ([cv2.IMAGE_METADATA_EXIF], [np.frombuffer(exif, np.uint8)]) if exif else ([], [])
    )
    encoded, data = cv2.imencodeWithMetadata(suffix.lower(), image, kinds, blocks)
    if not encoded:
        raise OSError("the image does not fit this format")
    return data.data


class PhotoSink(Sink):
    def __init__(self, path: Path, context: Context, render: Render, located: bool = True) -> None:
        """Only if `located` can it hold the place where the photo was taken."""
        self._output = OutputFile(path, context.permit, in_place=False)
        super().__init__(path, self._output)
        self._suffix, self._render, self._facts = path.suffix, render, context.facts
        self._located = located and context.outputs.keep_location
        self._frames = 0

    def write(self, frame: Frame, result: Result) -> None:
        self._frames += 1
        if self._frames == 1:
            exif = self._facts.location_exif if self._located else None
            data = _encoded(self._render(frame, result), self._suffix, exif)
            with self._output.open() as file:
                while data:
                    data = data[file.write(data) :]
        elif self._frames == 2:
            message = "%s holds only the first frame of an animation; name a video for them all"
            logging.getLogger(__name__).warning(message, self.name)


class FramesSink(Sink):
    def __init__(self, folder: Path, context: Context, render: Render) -> None:
        self._folder = FrameFolder(folder, context.permit, in_place=context.facts.live)
        super().__init__(folder, self._folder)
        self._render = render

    def write(self, frame: Frame, result: Result) -> None:
        self._folder.add(result.frame, _encoded(self._render(frame, result), ".png"))


def images_in(folder: Path, context: Context, render: Render) -> Sink:
    if context.facts.photo:
        return PhotoSink(photo_in(folder, context.source), context, render, located=False)
    return FramesSink(folder, context, render)
