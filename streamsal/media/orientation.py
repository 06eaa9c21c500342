"""Rotation and mirroring, from a video's display matrix."""

from dataclasses import dataclass
from typing import Any, Self

import av
import cv2
import numpy as np

from streamsal.core.arrays import Raster
from streamsal.core.geometry import Size

_FLIP_CODES = {(True, False): 1, (False, True): 0, (True, True): -1}


@dataclass(frozen=True)
class Orientation:
    """The steps from stored to upright, in order."""

    transpose: bool = False
    flip_across: bool = False
    flip_down: bool = False

    @classmethod
    def of(cls, frame: av.VideoFrame) -> Self:
        matrix: Any = frame.side_data.get("DISPLAYMATRIX")
        if matrix is None:
            return cls()
        a, b, _, c, d = np.frombuffer(matrix, np.int32, 5).tolist()
        return cls(True, c < 0, b < 0) if abs(b) > abs(a) else cls(False, a < 0, d < 0)

    def turned(self, size: Size) -> Size:
        """A stored size as an upright one, or the reverse."""
        return (size[1], size[0]) if self.transpose else size

    def upright(self, image: Raster) -> Raster:
        if self.transpose:
            image = cv2.transpose(image)
        code = _FLIP_CODES.get((self.flip_across, self.flip_down))
        return image if code is None else cv2.flip(image, code)
