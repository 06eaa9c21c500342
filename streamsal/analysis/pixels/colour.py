"""CIELab, and the histogram bins that both papers count colours in."""

from dataclasses import dataclass

import numpy as np

from streamsal.core.arrays import BgrImage, Floats, Integers, Labels, LabImage
from streamsal.core.kernel import kernel

BIN_WIDTH = np.array([12.5, 9.0, 9.0], np.float32)  # L, a, b
_BINS_ALONG = 32
_LEVELS = np.arange(256) / 255
_LINEAR = np.where(_LEVELS > 0.04045, ((_LEVELS + 0.055) / 1.055) ** 2.4, _LEVELS / 12.92).astype(
    "f4"
)
# From linear blue, green and red to X, Y and Z as shares of white's.
_TO_XYZ = np.array(
    [[0.18983, 0.37622, 0.43395], [0.07217, 0.71516, 0.21267], [0.87276, 0.10948, 0.01776]], "f4"
)
_LIGHT_STEP = np.float32(100 / 255)
_DARK = 0.008856  # Below this, Lab is a straight line and not a cube root.
_ROOTS = np.linspace(_DARK**0.25, 1, 32)
_CUBIC = np.polyfit(_ROOTS, _ROOTS ** (4 / 3), 3).astype(np.float32)


@dataclass(frozen=True)
class Palette:
    """Only the bins that a frame uses, which keeps histograms short."""

    bins: Labels  # (h, w) int32: each pixel's bin
    centres: Floats  # (count, 3) float32: where each bin lies, in bin widths


def to_lab(bgr: BgrImage) -> LabImage:
    """From sRGB, in 8-bit steps. Finer ones make segmentation split smooth surfaces."""
    lab = np.empty((3, *bgr.shape[:2]), np.float32)
    _to_lab(bgr.reshape(-1, 3), *lab.reshape(3, -1))
    return lab


def quantise(lab: LabImage) -> Palette:
    bins = np.empty(lab.shape[1:], np.int32)
    centres = np.empty((bins.size, 3), np.float32)
    count = _quantise(lab.reshape(3, -1), np.zeros(_BINS_ALONG**3, np.int16), bins.ravel(), centres)
    return Palette(bins, centres[:count])


@kernel
def _response(row: int, blue: float, green: float, red: float) -> float:
    """The cube root is a cubic in the fourth root, which vectorises."""
    share = _TO_XYZ[row, 0] * blue + _TO_XYZ[row, 1] * green + _TO_XYZ[row, 2] * red
    root = np.sqrt(np.sqrt(share))
    curved = ((_CUBIC[0] * root + _CUBIC[1]) * root + _CUBIC[2]) * root + _CUBIC[3]
    return curved if share > np.float32(_DARK) else np.float32(7.787) * share + np.float32(16 / 116)


@kernel
def _to_lab(pixels: Integers, first: Floats, second: Floats, third: Floats) -> None:
    for n in range(len(first)):
        first[n], second[n] = _LINEAR[pixels[n, 0]], _LINEAR[pixels[n, 1]]
        third[n] = _LINEAR[pixels[n, 2]]
    for n in range(len(first)):
        x = _response(0, first[n], second[n], third[n])
        y = _response(1, first[n], second[n], third[n])
        z = _response(2, first[n], second[n], third[n])
        first[n] = np.rint((np.float32(116) * y - np.float32(16)) / _LIGHT_STEP) * _LIGHT_STEP
        second[n], third[n] = np.rint(np.float32(500) * (x - y)), np.rint(np.float32(200) * (y - z))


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
