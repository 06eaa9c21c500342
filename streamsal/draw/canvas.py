"""Painting on BGR or straight on YUV planes, which saves converting a frame there and back."""

from functools import cache
from typing import Self, TypeAlias

import av
import cv2
import numpy as np

from streamsal.core.arrays import BgrImage, Floats, GreyImage, Plane
from streamsal.core.geometry import Box, size_of
from streamsal.media.colour import BT709, BT2020, FULL, HLG, PQ, Colour
from streamsal.media.frame import planes_of

Bgr: TypeAlias = tuple[int, int, int]
_LUMA_SHARES = {BT709: (0.0722, 0.2126), BT2020: (0.0593, 0.2627)}  # of blue and red
_BT601_SHARES = (0.114, 0.299)
_REFERENCE_WHITE = {PQ: 0.58, HLG: 0.75}  # Full signal would glare on an HDR screen.


class Canvas:
    def __init__(self, planes: list[Plane], from_bgr: Floats | None = None) -> None:
        self._planes, self._from_bgr = planes, from_bgr
        self.size = size_of(planes[0])

    @classmethod
    def on_yuv(cls, frame: av.VideoFrame, colour: Colour) -> Self:
        return cls(planes_of(frame), _yuv_matrix(colour))

    def fill(self, box: Box, colour: Bgr) -> None:
        for part, value in zip(self._parts(box), self._values(colour), strict=True):
            part[:] = value

    def stencil(self, left: int, top: int, alpha: GreyImage, colour: Bgr) -> None:
        """Paints through `alpha` (uint8), whose top left corner must lie on the canvas."""
        alpha = alpha[: self.size[1] - top, : self.size[0] - left]
        parts = self._parts((left, top, left + alpha.shape[1], top + alpha.shape[0]))
        for part, value in zip(parts, self._values(colour), strict=True):
            if part.size:
                weights = cv2.resize(alpha, size_of(part)) * np.float32(1 / 255)
                weights = weights[..., None] if part.ndim == 3 else weights
                part[:] = part + (value.astype(np.float32) - part) * weights + 0.5

    def mix(self, layer: BgrImage, opacity: float, interpolation: int = cv2.INTER_LINEAR) -> None:
        """Lays a small BGR image over the whole canvas."""
        layers = [layer]
        if self._from_bgr is not None:
            yuv = cv2.transform(layer.astype(self._planes[0].dtype), self._from_bgr)
            layers = list(cv2.split(yuv))
        for plane, small in zip(self._planes, layers, strict=True):
            large = cv2.resize(small, size_of(plane), interpolation=interpolation)
            cv2.addWeighted(plane, 1 - opacity, large, opacity, 0, dst=plane)

    def _parts(self, box: Box) -> list[Plane]:
        left, top, right, bottom = (max(edge, 0) for edge in box)
        steps = zip(self._planes, (1, 2, 2), strict=False)
        return [plane[top // n : -(-bottom // n), left // n : -(-right // n)] for plane, n in steps]

    def _values(self, colour: Bgr) -> Floats:
        if self._from_bgr is None:
            return np.array([colour])
        return np.rint(self._from_bgr @ (*colour, 1))


@cache
def _yuv_matrix(colour: Colour) -> Floats:
    """(3, 4): from 8-bit BGR and a constant 1 to the frame's own Y, U and V."""
    blue, red = _LUMA_SHARES.get(colour.matrix, _BT601_SHARES)
    luma = np.array([blue, 1 - blue - red, red])
    rows = np.array([luma, ([1, 0, 0] - luma) / (2 - 2 * blue), ([0, 0, 1] - luma) / (2 - 2 * red)])
    spans, black = ([255, 254, 254], 0) if colour.range == FULL else ([219, 224, 224], 16)
    rows *= np.c_[spans] / 255 * _REFERENCE_WHITE.get(colour.transfer, 1)
    return np.column_stack([rows, [black, 128, 128]]) * 2 ** (colour.bits - 8)
