"""Reading a map at other places."""

from functools import lru_cache

import cv2
import numpy as np

from streamsal.core.arrays import (
    Positions,
    Raster,
)


@lru_cache(maxsize=8)
def positions(height: int, width: int) -> Positions:
    """(h, w, 2) float32: each pixel's own x and y."""
    return np.dstack(np.meshgrid(np.arange(width), np.arange(height))).astype(np.float32)


def carry(values: Raster, origins: Positions) -> Raster:
    """Reads `values` at `origins` (h, w, 2). Labels, being integers, are not blended."""
    if values.dtype == np.int32:
        # OpenCV takes no int32 here, but only copies what it takes.
        bits: Raster = values.view(np.float32)
        bits = cv2.remap(bits, origins, None, cv2.INTER_NEAREST, None, cv2.BORDER_REPLICATE)
        return bits.view(np.int32)
    return cv2.remap(values, origins, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
