"""Colour tags, and showing HDR as ordinary BGR."""

from dataclasses import dataclass
from functools import cache
from typing import Self

import av
import cv2
import numpy as np

from streamsal.core.geometry import Array

# FFmpeg's numbers, which are those of ITU-T H.273.
BT709, UNSPECIFIED, BT601, BT2020 = 1, 2, 6, 9
PQ, HLG = 16, 18
LIMITED, FULL = 1, 2

# BT.2020 primaries to BT.709, in BGR order. Applied after gamma, which is close and cheap.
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
            return cls(bits=bits)
        levels = FULL if layout.name.startswith("yuvj") else frame.color_range
        matrix = frame.colorspace or UNSPECIFIED
        return cls(matrix, levels, frame.color_primaries, frame.color_trc, bits)

    @property
    def hdr(self) -> bool:
        return self.transfer in (PQ, HLG)

    @property
    def pixel_format(self) -> str:
        return "yuv420p10le" if self.bits > 8 else "yuv420p"


def tone_map(bgr: Array, transfer: int) -> Array:
    return cv2.transform(cv2.LUT(bgr, _tone_curve(transfer)), _NARROW_GAMUT)


@cache
def _tone_curve(transfer: int) -> Array:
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
