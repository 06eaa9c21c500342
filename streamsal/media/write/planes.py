"""Frames for an encoder, made without leaving YUV."""

from collections.abc import Sequence
from dataclasses import dataclass

import av
import cv2
import numpy as np

from streamsal.core.arrays import Plane, Raster
from streamsal.core.geometry import Box, Size, inside, size_of
from streamsal.media.colour import FULL, Colour
from streamsal.media.frame import Frame, as_yuv, planes_of, reformat
from streamsal.media.write.backdrop import blurred


@dataclass(frozen=True)
class Composition:
    """What an output of `size` shows of a frame."""

    size: Size
    parts: Sequence[tuple[Box, Box]]  # each part of the upright frame, and its place in the output
    backdrop: Box | None = None  # the part whose blur fills what is left


def render(frame: Frame, composition: Composition, colour: Colour) -> av.VideoFrame:
    """A new 4:2:0 frame. Its size, and the edges of each place in it, are even.

    Being new, it may be drawn on, and has no frame type or interlacing to sway the encoder.
    """
    out = av.VideoFrame(*composition.size, colour.pixel_format)
    out.colorspace, out.color_range = colour.matrix, colour.range
    out.color_primaries, out.color_trc = colour.primaries, colour.transfer
    black, grey = (level << (colour.bits - 8) for level in (0 if colour.range == FULL else 16, 128))
    planes = zip(planes_of(out), _upright_planes(frame, colour), (black, grey, grey), strict=True)
    for index, (plane, given, blank) in enumerate(planes):
        if area := composition.backdrop:
            source = inside(given, _halved(area) if index else area)
            plane[:] = blurred(source, size_of(plane), blank)
        for number, (view, place) in enumerate(composition.parts):
            part = _cut_chroma(given, view, blank) if index else _cut(given, view, blank)
            purpose = f"part {number} of {size_of(plane)}"
            _fill(inside(plane, _halved(place) if index else place), part, purpose)
    return out


def clipped(image: Raster, box: Box) -> tuple[Raster, list[int]]:
    """What there is of a box, and its overhang above, below, to the left and to the right."""
    (left, top, right, bottom), (width, height) = box, size_of(image)
    beyond = [max(gap, 0) for gap in (-top, bottom - height, -left, right - width)]
    return image[max(top, 0) : bottom, max(left, 0) : right], beyond


def _upright_planes(frame: Frame, colour: Colour) -> list[Plane]:
    pixels = frame.pixels
    if isinstance(pixels, np.ndarray) or (frame.colour.hdr and not colour.hdr):
        bgr = av.VideoFrame.from_numpy_buffer(np.ascontiguousarray(frame.image()), "bgr24")
        return planes_of(as_yuv(bgr, "yuv", colour.pixel_format, colour))
    if frame.colour != colour or pixels.format.name not in (colour.pixel_format, "yuvj420p"):
        pixels = as_yuv(pixels, "yuv", colour.pixel_format, colour)
    return [frame.orientation.upright(plane) for plane in planes_of(pixels)]


def _halved(box: Box) -> Box:
    return box[0] // 2, box[1] // 2, (box[2] + 1) // 2, (box[3] + 1) // 2


def _cut_chroma(plane: Plane, view: Box, blank: int) -> Plane:
    """From an odd offset, chroma lies between two samples."""
    left, top, right, bottom = view
    width, height = (right - left + 1) // 2, (bottom - top + 1) // 2
    corners = {(left // 2, top // 2), ((left + 1) // 2, (top + 1) // 2)}
    parts = [_cut(plane, (x, y, x + width, y + height), blank) for x, y in corners]
    return cv2.addWeighted(parts[0], 0.5, parts[1], 0.5, 0) if parts[1:] else parts[0]


def _cut(plane: Plane, box: Box, blank: int) -> Plane:
    """Beyond the plane lies `blank`, or a repeat of its edge where one line makes a size even."""
    part, beyond = clipped(plane, box)
    if not any(beyond):
        return part
    if not part.size:
        return np.full((box[3] - box[1], box[2] - box[0]), blank, plane.dtype)
    border = cv2.BORDER_REPLICATE if max(beyond) == 1 else cv2.BORDER_CONSTANT
    return cv2.copyMakeBorder(part, *beyond, border, value=[blank])


def _fill(plane: Plane, part: Plane, purpose: str) -> None:
    """FFmpeg's bicubic scaler does not alias, and shrinks in half the time that OpenCV takes."""
    (width, height), deep = size_of(plane), part.itemsize > 1
    if not deep and part.shape[0] < height and part.shape[1] < width:  # OpenCV enlarges faster.
        cv2.resize(part, (width, height), plane, interpolation=cv2.INTER_CUBIC)
        return
    while len(part) % 2 == part.shape[1] % 2 == 0 and _is_far_larger(part, plane):
        part = cv2.resize(part, None, fx=0.5, fy=0.5)
    if part.shape != plane.shape:
        grey = av.VideoFrame.from_numpy_buffer(part, "gray16le" if deep else "gray")
        [part] = planes_of(
            reformat(grey, purpose, width=width, height=height, interpolation="BICUBIC")
        )
        part = np.minimum(part, 1023) if deep else part  # Overshoot would leave 10 bits.
    plane[:] = part


def _is_far_larger(part: Plane, plane: Plane) -> bool:
    """Halving costs next to nothing, and the scaler then has enough left to smooth its traces."""
    return len(part) >= 3 * len(plane) and part.shape[1] >= 3 * plane.shape[1]
