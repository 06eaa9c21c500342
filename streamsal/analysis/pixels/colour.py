"""CIELab, and the histogram bins that both papers count colours in."""

from dataclasses import dataclass

import cv2
import numpy as np

from streamsal.core.arrays import BgrImage, Floats, Integers, Labels, LabImage
from streamsal.core.kernel import kernel

BIN_WIDTH = np.array([12.5, 9.0, 9.0], np.float32)  # L, a, b
_BINS_ALONG = 32


@dataclass(frozen=True)
class Palette:
    """Only the bins that a frame uses, which keeps histograms short."""

    bins: Labels  # (h, w) int32: each pixel's bin
    centres: Floats  # (count, 3) float32: where each bin lies, in bin widths


def to_lab(bgr: BgrImage) -> LabImage:
    """In 8-bit steps. Finer ones make segmentation split smooth surfaces."""
    lab = np.empty((3, *bgr.shape[:2]), np.float32)
    _unpack(cv2.cvtColor(bgr, cv2.COLOR_BGR2Lab).ravel(), *lab.reshape(3, -1))
    return lab


def quantise(lab: LabImage) -> Palette:
    bins = np.empty(lab.shape[1:], np.int32)
    centres = np.empty((bins.size, 3), np.float32)
    count = _quantise(lab.reshape(3, -1), np.zeros(_BINS_ALONG**3, np.int16), bins.ravel(), centres)
    return Palette(bins, centres[:count])


@kernel
def _unpack(levels: Integers, light: Floats, a: Floats, b: Floats) -> None:
    for n in range(len(light)):
        light[n] = levels[3 * n] * np.float32(100 / 255)
        a[n], b[n] = np.float32(levels[3 * n + 1]) - 128, np.float32(levels[3 * n + 2]) - 128


@kernel
def _quantise(lab: Floats, numbers: Integers, bins: Integers, centres: Floats) -> int:
    middle = np.float32(_BINS_ALONG / 2 + 0.5)  # Grey lies mid-bin, so noise does not split it.
    for n in range(len(bins)):
        code = np.int32(0)
        for c in range(3):
            code = np.int32(code * _BINS_ALONG + np.int32(lab[c, n] / BIN_WIDTH[c] + middle))
        bins[n] = code
    count = 0
    for n in range(len(bins)):
        place = np.uint32(bins[n])
        if numbers[place] == 0:
            for c in range(3):
                centres[count, c] = place // _BINS_ALONG ** (2 - c) % _BINS_ALONG
            count += 1
            numbers[place] = count
        bins[n] = numbers[place] - 1
    return count
