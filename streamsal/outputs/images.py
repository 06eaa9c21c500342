"""The bases of still images: one file for a photo, or a numbered PNG for each frame of a video."""

import logging
from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

import cv2
import numpy as np

from streamsal.core.arrays import Raster
from streamsal.media.frame import Frame
from streamsal.outputs.destinations import Destination
from streamsal.outputs.files import FrameFolder, OutputFile, write_all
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
    def __init__(
        self, destination: Destination, context: Context, render: Render, located: bool = True
    ) -> None:
        """Only if `located` can it hold the place where the photo was taken."""
        self._output = OutputFile(path := destination.path, context.permit, in_place=False)
        super().__init__(destination, self._output)
        self._suffix, self._render, self._facts = path.suffix, render, context.facts
        self._located = located and context.outputs.keep_location
        self._frames = 0

    def write(self, frame: Frame, result: Result) -> None:
        self._frames += 1
        if self._frames == 1:
            exif = self._facts.location_exif if self._located else None
            data = _encoded(self._render(frame, result), self._suffix, exif)
            with self._output.open() as file:
                write_all(file, data)
            self.stats.bytes = data.nbytes
        elif self._frames == 2:
            message = "%s holds only the first frame of an animation; name a video for them all"
            logging.getLogger(__name__).warning(message, self.stats.name)


class FramesSink(Sink):
    def __init__(self, destination: Destination, context: Context, render: Render) -> None:
        self._folder = FrameFolder(destination.path, context.permit, in_place=context.facts.live)
        super().__init__(destination, self._folder)
        self._render = render

    def write(self, frame: Frame, result: Result) -> None:
        data = _encoded(self._render(frame, result), ".png")
        self._folder.add(result.frame, data)
        self.stats.bytes += data.nbytes


def images_in(folder: Destination, context: Context, render: Render) -> Sink:
    if context.facts.photo:
        photo = replace(folder, target=photo_in(folder.path, context.source))
        return PhotoSink(photo, context, render, located=False)
    return FramesSink(folder, context, render)
