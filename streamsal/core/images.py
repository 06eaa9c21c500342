"""Users' arrays as plain BGR."""

import cv2
import numpy as np

from streamsal.core.arrays import BgrImage, GreyImage, Integers, Raster
from streamsal.core.geometry import WORKING_SCALE, Size, size_of, size_problem
from streamsal.core.kernel import kernel
from streamsal.errors import UsageError

_BACKDROP = 128  # Behind transparency: neither a black nor a white cut-out vanishes on grey.


def checked(image: Raster) -> Raster:
    if not isinstance(image, np.ndarray):
        raise UsageError(f"an image must be a NumPy array, not {type(image).__name__}")
    if image.ndim < 2 or image.shape[2:] not in ((), (1,), (3,), (4,)) or not image.size:
        raise UsageError(f"an image has shape (height, width[, 1, 3 or 4]), not {image.shape}")
    if image.dtype not in (np.uint8, np.uint16) and image.dtype.kind != "f":
        raise UsageError(f"an image holds uint8, uint16 or floats in 0–1, not {image.dtype}")
    if problem := size_problem(size_of(image)):
        raise UsageError(problem)
    return image


def as_bgr(image: Raster) -> BgrImage:
    """(h, w, 3) uint8 from grey, BGR or BGRA."""
    if image.dtype == np.uint16:
        image = (image >> 8).astype(np.uint8)
    elif image.dtype != np.uint8:
        if np.max(image, where=np.isfinite(image), initial=0) > 2:
            raise UsageError("a float image must lie in 0–1; divide it by 255")
        image = np.rint(np.nan_to_num(np.clip(image, 0, 1)) * 255).astype(np.uint8)
    if image.shape[2:] == (3,):
        return image
    if image.shape[2:] != (4,):
        return cv2.cvtColor(image, cv2.COLOR_GRAY2BGR)
    colours, alpha = cv2.cvtColor(image, cv2.COLOR_BGRA2BGR), image[..., 3]
    if alpha.min() == 255:
        return colours
    opacity = alpha * np.float32(1 / 255)
    return cv2.blendLinear(colours, np.full_like(colours, _BACKDROP), opacity, 1 - opacity)


def shrink(image: Raster, size: Size) -> Raster:
    """Resizes without aliasing. OpenCV halves far faster than it averages by any other factor."""
    width, height = size
    if size_of(image) == size:
        return image
    factor = min(image.shape[1] / width, image.shape[0] / height)
    if factor >= 4:  # Only some pixels are read, so that the cost stays the same.
        image = cv2.resize(image, (2 * width, 2 * height))
    elif factor >= 2:
        image = cv2.resize(image[: len(image) & ~1, : image.shape[1] & ~1], None, fx=0.5, fy=0.5)
    return cv2.resize(image, size)


def to_grid(image: Raster) -> BgrImage:
    """A working image averaged down to the grid, several times faster than by INTER_AREA."""
    rows, columns = (side // WORKING_SCALE for side in image.shape[:2])
    grid = np.empty((rows, columns, 3), np.uint8)
    lines = np.require(image, requirements=["C", "W"]).reshape(len(image), -1)
    _average(lines, np.empty(lines.shape[1], np.uint16), grid)
    return grid


@kernel
def _average(lines: GreyImage, sums: Integers, grid: BgrImage) -> None:
    for row in range(grid.shape[0]):
        for x in range(len(sums)):
            sums[x] = 0
        for line in range(WORKING_SCALE * row, WORKING_SCALE * (row + 1)):
            for x in range(len(sums)):
                sums[x] += lines[line, x]
        for column in range(grid.shape[1]):
            for c in range(3):
                total = WORKING_SCALE**2 // 2
                for step in range(WORKING_SCALE):
                    total += sums[3 * (WORKING_SCALE * column + step) + c]
                grid[row, column, c] = total // WORKING_SCALE**2
