"""Small maps, resampled to the pixels of some view of the frame."""

import cv2
import numpy as np

from streamsal.core.arrays import FractionalBox, Raster
from streamsal.core.geometry import Size

WHOLE = np.array([0.0, 0.0, 1.0, 1.0])


def project(
    values: Raster,
    active: FractionalBox,
    view: FractionalBox,
    size: Size,
    interpolation: int = cv2.INTER_LINEAR,
) -> Raster:
    """Resamples a map of `active` to `size` pixels of `view`; both are boxes in frame fractions."""
    part, (left, top, right, bottom) = active.tolist(), view.tolist()
    if part == [left, top, right, bottom]:
        return cv2.resize(values, size, interpolation=interpolation)
    across, down = values.shape[1] / (part[2] - part[0]), len(values) / (part[3] - part[1])
    wide, tall = across * (right - left) / size[0], down * (bottom - top) / size[1]
    x, y = across * (left - part[0]) + wide / 2 - 0.5, down * (top - part[1]) + tall / 2 - 0.5
    matrix = np.array([[wide, 0, x], [0, tall, y]])
    return cv2.warpAffine(values, matrix, size, flags=interpolation | cv2.WARP_INVERSE_MAP)
