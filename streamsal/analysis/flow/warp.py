"""Reading a map at other places."""

from functools import lru_cache

import cv2
import numpy as np

from streamsal.core.arrays import Flow, Index, Positions, Raster
from streamsal.core.kernel import kernel


@lru_cache(maxsize=8)
def positions(height: int, width: int) -> Positions:
    """(h, w, 2) float32: each pixel's own x and y."""
    return np.dstack(np.meshgrid(np.arange(width), np.arange(height))).astype(np.float32)


def chained(origins: Positions, flow: Flow) -> Positions:
    """Where each cell was at first, from its `flow` to a frame whose cells had those `origins`."""
    earlier = np.empty_like(origins)
    _chain(origins, flow, earlier)
    return earlier


def carry(values: Raster, origins: Positions) -> Raster:
    """Reads `values` at `origins` (h, w, 2). Labels, being integers, are not blended."""
    if values.dtype == np.int32:
        # OpenCV takes no int32 here, but only copies what it takes.
        bits: Raster = values.view(np.float32)
        bits = cv2.remap(bits, origins, None, cv2.INTER_NEAREST, None, cv2.BORDER_REPLICATE)
        return bits.view(np.int32)
    return cv2.remap(values, origins, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)


@kernel
def nearest(place: float, count: int) -> Index:
    """The nearest of `count` cells."""
    return np.uint32(min(max(place + np.float32(0.5), np.float32(0)), np.float32(count - 1)))


@kernel
def _chain(origins: Positions, flow: Flow, earlier: Positions) -> None:
    """Neighbours move alike, so the nearest cell's way back serves for a place between cells."""
    height, width, _ = flow.shape
    for y in range(height):
        for x in range(width):
            across, down = np.float32(x) + flow[y, x, 0], np.float32(y) + flow[y, x, 1]
            row, column = nearest(down, height), nearest(across, width)
            earlier[y, x, 0] = origins[row, column, 0] + (across - np.float32(column))
            earlier[y, x, 1] = origins[row, column, 1] + (down - np.float32(row))
