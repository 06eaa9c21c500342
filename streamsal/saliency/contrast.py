"""Park and Yu, Eq. 1–3: rough saliency from local contrast."""

import cv2
import numpy as np

from streamsal.geometry import Array
from streamsal.kernel import kernel


def contrast(lab: Array) -> Array:
    """(h, w) float32, in Lab units: m = max over kernels of |v − mean of v in the kernel|.

    The kernels are squares of 1/2, 1/4 and 1/8 of the shorter side, clipped at the edges.
    """
    squared = np.zeros(lab.shape[:2], np.float32)
    sums = cv2.integral(lab, sdepth=cv2.CV_64F)
    for divisor in (2, 4, 8):
        _keep_largest(lab, sums, max(min(squared.shape) // divisor // 2, 1), squared)
    return np.sqrt(squared)


def rough_mask(contrast_map: Array) -> Array:
    """Eq. 3: 1 where m > μ + σ, else 0, as float32."""
    mean, deviation = cv2.meanStdDev(contrast_map)
    return (contrast_map > mean.item() + deviation.item()).astype(np.float32)


@kernel
def _keep_largest(lab: Array, sums: Array, radius: int, squared: Array) -> None:
    height, width = squared.shape
    for y in range(height):
        top, bottom = max(y - radius, 0), min(y + radius + 1, height)
        above, below = sums[top], sums[bottom]
        for x in range(width):
            left, right = max(x - radius, 0), min(x + radius + 1, width)
            share = 1 / ((bottom - top) * (right - left))
            distance = 0.0
            for c in range(3):
                total = below[right, c] - below[left, c] - above[right, c] + above[left, c]
                difference = lab[y, x, c] - total * share
                distance += difference * difference
            squared[y, x] = max(squared[y, x], distance)
