"""CIELab, and the histogram bins that both papers count colours in."""

from dataclasses import dataclass

import cv2
import numpy as np

from streamsal.core.arrays import (
    BgrImage,
    Floats,
    Integers,
    Labels,
    LabImage,
)
from streamsal.core.kernel import kernel

BIN_WIDTH = np.array([12.5, 9.0, 9.0], np.float32)  # L, a, b
_BINS_ALONG = 32
_FROM_BYTES = np.array([[100 / 255, 0, 0, 0], [0, 1, 0, -128], [0, 0, 1, -128]], np.float32)


@dataclass(frozen=True)
class Palette:
    """Only the bins that a frame uses, which keeps histograms short."""

    bins: Labels  # (h, w) int32: each pixel's bin
    centres: Floats  # (count, 3) float32: where each bin lies, in bin widths


def to_lab(bgr: BgrImage) -> LabImage:
    """(h, w, 3) float32, L from 0 to 100."""
    return cv2.transform(cv2.cvtColor(bgr, cv2.COLOR_BGR2Lab).astype(np.float32), _FROM_BYTES)


def quantise(lab: LabImage) -> Palette:
    bins = np.empty(lab.shape[:2], np.int32)
    centres = np.empty((bins.size, 3), np.float32)
    count = _quantise(lab, np.zeros(_BINS_ALONG**3, np.int32), bins, centres)
    return Palette(bins, centres[:count])


@kernel
def _quantise(lab: LabImage, numbers: Integers, bins: Labels, centres: Floats) -> int:
    count = 0
    for y in range(lab.shape[0]):
        for x in range(lab.shape[1]):
            code = 0
            for c in range(3):  # Grey lies in the middle of a bin, so noise does not split it.
                place = int(lab[y, x, c] * (1 / BIN_WIDTH[c]) + (_BINS_ALONG / 2 + 0.5))
                centres[count, c] = place
                code = code * _BINS_ALONG + place
            if numbers[code] == 0:
                count += 1
                numbers[code] = count
            bins[y, x] = numbers[code] - 1
    return count
