"""Park and Yu, Eq. 1–3: rough saliency from local contrast."""

import cv2
import numpy as np

from streamsal.core.arrays import Floats, LabImage, Map
from streamsal.core.kernel import kernel


def contrast(lab: LabImage) -> Map:
    """(h, w) float32, in Lab units: m = max over kernels of |v − mean of v in the kernel|.

    The kernels are squares of 1/2, 1/4 and 1/8 of the shorter side, clipped at the edges.
    """
    _, height, width = lab.shape
    sums = np.empty((3, height + 1, width + 1), np.float32)
    _integrate(lab, sums)
    squared, scratch = np.zeros((height, width), np.float32), np.empty((3, 2 * width + 3), "f4")
    for divisor in (2, 4, 8):
        _keep_largest(lab, sums, max(min(height, width) // divisor // 2, 1), scratch, squared)
    return cv2.sqrt(squared, squared)


def rough_mask(contrast_map: Map) -> Map:
    """Eq. 3: 1 where m > μ + σ, else 0, as float32."""
    mean, deviation = cv2.meanStdDev(contrast_map)
    return (contrast_map > mean.item() + deviation.item()).astype(np.float32)


@kernel
def _integrate(lab: LabImage, sums: Floats) -> None:
    """The three running sums do not wait for each other, so together they cost as much as one."""
    _, height, width = lab.shape
    for c in range(3):
        for x in range(width + 1):
            sums[c, 0, x] = 0
    for y in range(height):
        light = a = b = np.float32(0)
        sums[0, y + 1, 0] = sums[1, y + 1, 0] = sums[2, y + 1, 0] = 0
        for x in range(width):
            light, a, b = light + lab[0, y, x], a + lab[1, y, x], b + lab[2, y, x]
            sums[0, y + 1, x + 1] = sums[0, y, x + 1] + light
            sums[1, y + 1, x + 1] = sums[1, y, x + 1] + a
            sums[2, y + 1, x + 1] = sums[2, y, x + 1] + b


@kernel
def _keep_largest(lab: LabImage, sums: Floats, radius: int, scratch: Floats, squared: Map) -> None:
    """Works a row at a time on padded running sums, so that every inner loop vectorises."""
    height, width = squared.shape
    shares, distances, running = scratch[0], scratch[1], scratch[2]
    middle, ahead = running[radius:], running[2 * radius + 1 :]
    for x in range(width):
        shares[x] = 1 / (min(x + radius + 1, width) - max(x - radius, 0))
    for y in range(height):
        top, bottom = max(y - radius, 0), min(y + radius + 1, height)
        share = np.float32(1 / (bottom - top))
        for x in range(width):
            distances[x] = 0
        for c in range(3):
            for x in range(width + 1):
                middle[x] = (sums[c, bottom, x] - sums[c, top, x]) * share
            for x in range(radius):
                running[x], middle[width + 1 + x] = 0, middle[width]
            for x in range(width):
                difference = lab[c, y, x] - (ahead[x] - running[x]) * shares[x]
                distances[x] += difference * difference
        for x in range(width):
            squared[y, x] = max(squared[y, x], distances[x])
