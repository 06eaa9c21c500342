"""The blur that fills an output where no panel lies."""

import cv2
import numpy as np

from streamsal.core.arrays import Raster
from streamsal.core.geometry import Size, size_of, with_area
from streamsal.core.images import shrink

_CELLS = 24  # along a side, were the output square
_SAMPLES = 4  # along the side of a cell; with fewer, moving detail makes the blur shimmer
_SIGMA = 1.3  # cells
_BRIGHTNESS = 0.72


def blurred(source: Raster, size: Size, black: int = 0) -> Raster:
    """The middle of `source`, enlarged to cover `size`, blurred, and dimmed towards `black`."""
    (width, height), shape = size_of(source), size[0] / size[1]
    across, down = (
        max(round(excess) - 1, 0) // 2
        for excess in (width - height * shape, height - width / shape)
    )
    cells = with_area(shape, _CELLS)
    fine = cells[0] * _SAMPLES, cells[1] * _SAMPLES
    samples = shrink(source[down : height - down, across : width - across], fine)
    small = cv2.resize(samples.astype(np.float32), cells, interpolation=cv2.INTER_AREA)
    small = cv2.GaussianBlur(small, (0, 0), _SIGMA)
    channels = small[..., :3] if small.ndim == 3 else small  # but not opacity
    channels[:] = (channels - black) * _BRIGHTNESS + black
    # A linear step straight from the cells would show their grid.
    smooth = cv2.resize(small, fine, interpolation=cv2.INTER_CUBIC)
    levels = np.clip(smooth + 0.5, 0, np.iinfo(source.dtype).max)
    return cv2.resize(levels.astype(source.dtype), size)
