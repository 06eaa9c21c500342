"""An object's cells, packed small enough to keep for every frame of a long video."""

import cv2
import numpy as np

from streamsal.core.arrays import FractionalBox, Mask
from streamsal.core.geometry import Box, Size, inside, to_fractions
from streamsal.core.projection import project

SMOOTHING = 0.8  # cells


class Outline:
    def __init__(self, cells: Mask, active: FractionalBox, size: Size, box: Box) -> None:
        """`cells` cover `active` in a frame of `size`, where the object's box is `box`."""
        x, y, width, height = cv2.boundingRect(cells.view(np.uint8))
        self._bounds, self._shape = (x, y, x + width, y + height), cells.shape
        self._bits = np.packbits(inside(cells, self._bounds)).tobytes()
        self._active, self._size, self._box = active, size, box

    def mask(self) -> Mask:
        """At the frame's size, interpolated between cells."""
        cells, mask = np.zeros(self._shape, np.uint8), np.zeros(self._size[::-1], bool)
        part, target = inside(cells, self._bounds), inside(mask, self._box)
        bits = np.unpackbits(np.frombuffer(self._bits, np.uint8), count=part.size)
        part[:] = bits.reshape(part.shape) * 255
        smooth = cv2.GaussianBlur(cells, (0, 0), SMOOTHING)
        view = to_fractions(self._box, self._size)
        target[:] = project(smooth, self._active, view, (target.shape[1], len(target))) > 127
        return mask
