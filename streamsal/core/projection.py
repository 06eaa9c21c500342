"""Small maps, resampled to the pixels of some view of the frame."""

import cv2
import numpy as np

from streamsal.core.arrays import FractionalBox, Raster
from streamsal.core.geometry import Size, size_of

WHOLE = np.array([0.0, 0.0, 1.0, 1.0])


def project(
    values: Raster,
    active: FractionalBox,
    view: FractionalBox,
    size: Size,
    interpolation: int = cv2.INTER_LINEAR,
) -> Raster:
    """Resamples a map of `active` to `size` pixels of `view`; both are boxes in frame fractions."""
    if np.array_equal(active, view):
        return cv2.resize(values, size, interpolation=interpolation)
    cells = np.divide(size_of(values), active[2:] - active[:2])
    scale = cells * (view[2:] - view[:2]) / size
    shift = cells * (view[:2] - active[:2]) + scale / 2 - 0.5
    matrix = np.column_stack([np.diag(scale), shift])
    return cv2.warpAffine(values, matrix, size, flags=interpolation | cv2.WARP_INVERSE_MAP)
