"""Sizes and boxes."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from streamsal.core.arrays import Floats, FractionalBox, Raster

Size: TypeAlias = tuple[int, int]  # width, height
Box: TypeAlias = tuple[int, int, int, int]  # left, top, right, bottom; the last two exclusive
AnyBox: TypeAlias = Sequence[float] | Floats

MAX_SIDE = 16384
MAX_PIXELS = 2**27
WORKING_SCALE = 3  # The working image, which the network reads, is this much finer than the grid.
_WORKING_MULTIPLE = 2 * WORKING_SCALE  # FFmpeg converts even sizes to BGR much faster.
_MAX_ASPECT = 6.0  # Thinner frames are stretched: flow and windows need some rows to work on.


def size_of(image: Raster) -> Size:
    return image.shape[1], image.shape[0]


def size_problem(size: Size) -> str | None:
    if max(size) > MAX_SIDE or size[0] * size[1] > MAX_PIXELS:
        return f"{size[0]}×{size[1]} is past the limit of {MAX_SIDE} a side and {MAX_PIXELS} pixels"
    return None


def with_area(aspect: float, side: float, multiple: int = 1) -> Size:
    """The size of this aspect ratio with about the area of a square of `side`."""
    stretch = min(max(aspect, 1 / _MAX_ASPECT), _MAX_ASPECT) ** 0.5
    width, height = (max(round(s / multiple), 1) for s in (side * stretch, side / stretch))
    return width * multiple, height * multiple


def working_size(size: Size, grid_side: int, pixel_aspect: float = 1.0) -> Size:
    """The size that frames are scaled to for analysis. A working size is its own working size."""
    side, (width, height) = grid_side * WORKING_SCALE, size
    fits = abs(width * height / side**2 - 1) < 0.05 and max(size) < 1.1 * _MAX_ASPECT * min(size)
    if fits and pixel_aspect == 1 and width % _WORKING_MULTIPLE == height % _WORKING_MULTIPLE == 0:
        return size
    return with_area(width * pixel_aspect / height, side, _WORKING_MULTIPLE)


def to_pixels(fractions: FractionalBox, size: Size) -> Box:
    """A box given in fractions of a frame as whole pixels: inside the frame and never empty."""
    width, height = size
    x0, y0, x1, y1 = fractions.tolist()
    left = min(max(round(x0 * width), 0), width - 1)
    top = min(max(round(y0 * height), 0), height - 1)
    right = min(max(round(x1 * width), left + 1), width)
    return left, top, right, min(max(round(y1 * height), top + 1), height)


def to_working(cells: Box) -> Box:
    """A box on the grid, in pixels of the working image."""
    left, top, right, bottom = (edge * WORKING_SCALE for edge in cells)
    return left, top, right, bottom


def to_fractions(box: Box, size: Size) -> FractionalBox:
    return np.divide(box, size * 2)


def within(box: FractionalBox, part: FractionalBox) -> FractionalBox:
    """A box in fractions of the frame, as fractions of a `part` of the frame."""
    left, top, right, bottom = part.tolist()
    return (box - (left, top) * 2) / ((right - left, bottom - top) * 2)


def placed(box: FractionalBox, part: FractionalBox) -> FractionalBox:
    """The reverse of `within`."""
    left, top, right, bottom = part.tolist()
    x0, y0, x1, y1 = box.tolist()
    width, height = right - left, bottom - top
    return np.array([left + x0 * width, top + y0 * height, left + x1 * width, top + y1 * height])


def inside(image: Raster, box: Box) -> Raster:
    return image[box[1] : box[3], box[0] : box[2]]


def overlap(first: AnyBox, second: AnyBox) -> float:
    """Intersection over union of two boxes."""
    shared, one, other = _areas(first, second)
    return shared / max(one + other - shared, 1e-12)


def covered(box: AnyBox, cover: AnyBox) -> float:
    """The share of `box` that lies inside `cover`."""
    shared, area, _ = _areas(box, cover)
    return shared / max(area, 1e-12)


def area_of(box: AnyBox) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])


def _areas(one: AnyBox, other: AnyBox) -> tuple[float, float, float]:
    """Of what two boxes share, and of each. Python's own numbers are five times faster here."""
    first = one.tolist() if isinstance(one, np.ndarray) else one
    second = other.tolist() if isinstance(other, np.ndarray) else other
    width = min(first[2], second[2]) - max(first[0], second[0])
    height = min(first[3], second[3]) - max(first[1], second[1])
    return float(max(width, 0) * max(height, 0)), float(area_of(first)), float(area_of(second))
