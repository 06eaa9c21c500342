"""Brings a small map to full size along the image's edges: joint bilateral upsampling."""

import cv2
import numpy as np

from streamsal.core.arrays import BgrImage, Floats, GreyImage, Integers, Map, Mask
from streamsal.core.geometry import size_of
from streamsal.core.kernel import kernel

_COLOUR_SIGMA = 40.0  # in summed absolute BGR difference
_DISTANCE_SIGMA = 0.8  # in cells of the small map
_FLAT = 24  # A map that varies less than this around a cell has no edge to place there.
_LIKENESS = (np.exp(-np.arange(766) / _COLOUR_SIGMA) + 1e-3).astype(np.float32)


def upscale(values: Map, thumbnail: BgrImage, image: BgrImage) -> GreyImage:
    """`values` (h, w) in 0–1, seen on `thumbnail` (h, w, 3), as uint8 at the size of `image`.

    Near the map's edges, a pixel takes the mean of the 3×3 cells around it, weighted by
    nearness and by likeness in colour. Elsewhere plain interpolation gives the same for less.
    """
    levels = cv2.convertScaleAbs(values, alpha=255)
    width, height = size_of(image)
    scaled = cv2.resize(levels, (width, height), interpolation=cv2.INTER_LINEAR)
    edges = cv2.morphologyEx(levels, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > _FLAT
    _follow_edges(
        cv2.copyMakeBorder(levels, 1, 1, 1, 1, cv2.BORDER_REPLICATE),
        cv2.copyMakeBorder(thumbnail, 1, 1, 1, 1, cv2.BORDER_REPLICATE),
        edges,
        np.require(image, requirements=["C", "W"]),
        *_cells_along(height, levels.shape[0]),
        *_cells_along(width, levels.shape[1]),
        scaled,
    )
    return scaled


def _cells_along(pixels: int, cells: int) -> tuple[Integers, Floats]:
    """The first pixel of each cell, and each pixel's nearness to the three cells around it."""
    position = (np.arange(pixels) + 0.5) * cells / pixels
    distance = (position % 1)[:, None] - np.array([-0.5, 0.5, 1.5])
    nearness = np.exp(-0.5 * (distance / _DISTANCE_SIGMA) ** 2).astype(np.float32)
    return np.searchsorted(position, np.arange(cells + 1)), nearness


@kernel
def _follow_edges(
    levels: GreyImage,
    thumbnail: BgrImage,
    edges: Mask,
    image: BgrImage,
    first_y: Integers,
    near_y: Floats,
    first_x: Integers,
    near_x: Floats,
    out: GreyImage,
) -> None:
    for row in range(edges.shape[0]):
        for column in range(edges.shape[1]):
            if not edges[row, column]:
                continue
            for y in range(first_y[row], first_y[row + 1]):
                for x in range(first_x[column], first_x[column + 1]):
                    total = weights = np.float32(0)
                    for i in range(3):
                        for j in range(3):
                            unlike = np.int32(0)
                            for c in range(3):
                                cell = np.int32(thumbnail[row + i, column + j, c])
                                unlike += abs(cell - np.int32(image[y, x, c]))
                            weight = near_y[y, i] * near_x[x, j] * _LIKENESS[unlike]
                            total += weight * levels[row + i, column + j]
                            weights += weight
                    out[y, x] = total / weights + 0.5
