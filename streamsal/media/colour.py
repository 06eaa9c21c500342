"""Colour tags, and showing HDR and wide gamuts as ordinary BGR."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Self

import av
import cv2
import numpy as np

from streamsal.core.arrays import BgrImage, Integers

# FFmpeg's numbers, which are those of ITU-T H.273.
BT709, UNSPECIFIED, BT601, BT2020, DCI_P3, DISPLAY_P3 = 1, 2, 6, 9, 11, 12
PQ, HLG = 16, 18
LIMITED, FULL = 1, 2

MATRIX_NAMES = {BT709: "ITU709", BT2020: "BT2020", 5: "ITU601", BT601: "ITU601"}  # PyAV's

# Primaries to those of BT.709 and sRGB, in BGR order and linear light.
_P3 = np.array([[1.0983, -0.0786, -0.0197], [0, 1.0421, -0.0421], [0, -0.2249, 1.2249]])
_2020 = np.array(
    [[1.1187, -0.1006, -0.0181], [-0.0083, 1.1329, -0.1246], [-0.0729, -0.5876, 1.6605]]
)
_GAMUTS = {DCI_P3: _P3, DISPLAY_P3: _P3, BT2020: _2020}
# For HDR frames it is applied after gamma, which is close and cheap.
_NARROW_GAMUT = np.array([[1.12, -0.10, -0.02], [-0.01, 1.13, -0.12], [-0.07, -0.59, 1.66]])


@dataclass(frozen=True)
class Colour:
    """How a YUV frame's numbers are to be read. The defaults are what RGB is converted to."""

    matrix: int = BT709
    range: int = LIMITED
    primaries: int = BT709
    transfer: int = BT709
    bits: int = 8

    @classmethod
    def of(cls, frame: av.VideoFrame) -> Self:
        layout = frame.format
        bits = 10 if layout.components[0].bits > 8 else 8
        if layout.is_rgb or layout.has_palette:
            if frame.color_trc in (PQ, HLG):
                return cls(BT2020, LIMITED, frame.color_primaries, frame.color_trc, bits)
            return cls(bits=bits)
        levels = FULL if layout.name.startswith("yuvj") else frame.color_range
        matrix = frame.colorspace or UNSPECIFIED
        return cls(matrix, levels, frame.color_primaries, frame.color_trc, bits)

    @property
    def hdr(self) -> bool:
        return self.transfer in (PQ, HLG)

    @property
    def in_8_bits(self) -> "Colour":
        """For an encoder that has no more. HDR would band in 8 bits, so it is tone-mapped."""
        return self if self.bits == 8 else Colour() if self.hdr else replace(self, bits=8)

    @property
    def mid_grey(self) -> float:
        """The luma, in 10 bits, that looks like sRGB's 128."""
        signal = {PQ: 0.42, HLG: 0.45}.get(self.transfer, 0.5)
        return 1023 * signal if self.range == FULL else 64 + 876 * signal

    @property
    def pixel_format(self) -> str:
        return "yuv420p10le" if self.bits > 8 else "yuv420p"


def to_srgb(bgr: BgrImage, primaries: int, transfer: int) -> BgrImage:
    """A photo with these H.273 tags, as it should look."""
    if transfer in (PQ, HLG):
        return tone_map(bgr, transfer)
    if primaries not in _GAMUTS:
        return bgr
    signal = np.linspace(0, 1, 256)
    light = np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)
    linear = cv2.transform(
        cv2.LUT(bgr, np.rint(65535 * light).astype(np.uint16)), _GAMUTS[primaries]
    )
    levels = np.interp(np.arange(65536), 65535 * light, np.arange(256))
    return np.rint(levels).astype(np.uint8)[linear]


def tone_map(bgr: BgrImage, transfer: int) -> BgrImage:
    return cv2.transform(cv2.LUT(bgr, _tone_curve(transfer)), _NARROW_GAMUT)


@cache
def _tone_curve(transfer: int) -> Integers:
    """From BT.2100 signal to light, with 1 at reference white; then a shoulder and gamma."""
    signal = np.linspace(0, 1, 256)
    if transfer == PQ:
        power = signal ** (1 / 78.84375)
        nits = 1e4 * (np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)) ** 6.277395
    else:
        high = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        nits = 1e3 * np.where(signal <= 0.5, signal**2 / 3, high) ** 1.2
    light = nits / 203
    shown = np.where(light < 0.6, light, 1 - 0.4 * np.exp(-np.abs(light - 0.6) / 0.4))
    return np.rint(255 * shown ** (1 / 2.4)).astype(np.uint8)
