"""Frames for an encoder, made without leaving YUV."""

import av
import cv2
import numpy as np

from streamsal.core.arrays import Plane
from streamsal.core.geometry import Box, Size, size_of
from streamsal.media.colour import FULL, Colour
from streamsal.media.frame import Frame, as_yuv, planes_of


def render(frame: Frame, view: Box, size: Size, colour: Colour) -> av.VideoFrame:
    """The part `view` of the upright frame as a new 4:2:0 frame of `size`, which is even.

    Being new, it may be drawn on, and has no frame type or interlacing to sway the encoder.
    """
    source = _upright_planes(frame, colour)
    out = av.VideoFrame(*size, colour.pixel_format)
    out.colorspace, out.color_range = colour.matrix, colour.range
    out.color_primaries, out.color_trc = colour.primaries, colour.transfer
    left, top, right, bottom = view
    luma, *chroma = planes_of(out)
    black, grey = (level << (colour.bits - 8) for level in (0 if colour.range == FULL else 16, 128))
    _fill(luma, _cut(source[0], view, black))
    width, height = (right - left + 1) // 2, (bottom - top + 1) // 2
    for plane, given in zip(chroma, source[1:], strict=True):
        # From an odd offset, chroma lies between two samples.
        corners = {(left // 2, top // 2), ((left + 1) // 2, (top + 1) // 2)}
        parts = [_cut(given, (x, y, x + width, y + height), grey) for x, y in corners]
        _fill(plane, cv2.addWeighted(parts[0], 0.5, parts[1], 0.5, 0) if parts[1:] else parts[0])
    return out


def _upright_planes(frame: Frame, colour: Colour) -> list[Plane]:
    pixels = frame.pixels
    if isinstance(pixels, np.ndarray) or (frame.colour.hdr and not colour.hdr):
        bgr = av.VideoFrame.from_numpy_buffer(np.ascontiguousarray(frame.image()), "bgr24")
        return planes_of(as_yuv(bgr, "yuv", colour.pixel_format, colour))
    if frame.colour != colour or pixels.format.name not in (colour.pixel_format, "yuvj420p"):
        pixels = as_yuv(pixels, "yuv", colour.pixel_format, colour)
    return [frame.orientation.upright(plane) for plane in planes_of(pixels)]


def _cut(plane: Plane, box: Box, blank: int) -> Plane:
    """Beyond the plane lies `blank`, or a repeat of its edge where one line makes a size even."""
    (left, top, right, bottom), (width, height) = box, size_of(plane)
    part = plane[max(top, 0) : bottom, max(left, 0) : right]
    beyond = [max(gap, 0) for gap in (-top, bottom - height, -left, right - width)]
    if not any(beyond):
        return part
    border = cv2.BORDER_REPLICATE if max(beyond) == 1 else cv2.BORDER_CONSTANT
    return cv2.copyMakeBorder(
        part, beyond[0], beyond[1], beyond[2], beyond[3], border, value=[blank]
    )


def _fill(plane: Plane, part: Plane) -> None:
    if part.shape != plane.shape:
        method = cv2.INTER_AREA if part.size > plane.size else cv2.INTER_CUBIC
        scaled = cv2.resize(part, size_of(plane), interpolation=method)
        part = np.minimum(scaled, part.max())  # Overshoot would leave the range of 10 bits.
    plane[:] = part
