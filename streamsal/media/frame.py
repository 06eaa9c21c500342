"""One frame as its source gave it. Other forms are made only when asked for."""

import threading
import time
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from streamsal.core.arrays import BgrImage, Plane, Raster
from streamsal.core.geometry import Size, size_of
from streamsal.core.images import as_bgr, shrink
from streamsal.media.colour import LIMITED, MATRIX_NAMES, Colour, tone_map
from streamsal.media.orientation import Orientation
from streamsal.media.shrinking import shrink_plane
from streamsal.media.tracks import TrackPacket

_USUAL_LAYOUTS = ("yuv420p", "yuvj420p", "yuv420p10le")
_per_thread = threading.local()


def planes_of(frame: av.VideoFrame) -> list[Plane]:
    """Views of a planar frame's own memory."""
    return [lines[:, :width] for lines, width in _padded_planes(frame)]


def _padded_planes(frame: av.VideoFrame) -> list[tuple[Plane, int]]:
    """Each plane with the padding that makes it contiguous, and its true width."""
    kind = np.uint16 if frame.format.components[0].bits > 8 else np.uint8
    planes: tuple[Any, ...] = frame.planes
    return [(np.frombuffer(each, kind).reshape(each.height, -1), each.width) for each in planes]


def _shrunk(frame: av.VideoFrame, size: Size) -> av.VideoFrame:
    small = av.VideoFrame(*size, frame.format.name)
    small.colorspace, small.color_range = frame.colorspace, frame.color_range
    for (lines, width), plane in zip(_padded_planes(frame), planes_of(small), strict=True):
        shrink_plane(lines, width, plane)
    return small


def reformat(frame: av.VideoFrame, purpose: str, **changes: Any) -> av.VideoFrame:
    """Each purpose keeps its own scaler, as setting one up costs more than running it."""
    if not hasattr(_per_thread, purpose):
        setattr(_per_thread, purpose, VideoReformatter())
    return getattr(_per_thread, purpose).reformat(frame, threads=1, **changes)


def as_yuv(frame: av.VideoFrame, purpose: str, layout: str, colour: Colour) -> av.VideoFrame:
    matrix, levels = MATRIX_NAMES.get(colour.matrix), colour.range or LIMITED
    return reformat(frame, purpose, format=layout, dst_colorspace=matrix, dst_color_range=levels)


def _over_grey(frame: av.VideoFrame, colour: Colour) -> av.VideoFrame:
    """Blends in 10-bit YUV, which keeps the frame's depth, transfer and primaries."""
    deep = as_yuv(frame, "alpha", "yuva444p10le", colour)
    *planes, alpha = planes_of(deep)
    opacity = alpha * np.float32(1 / 1023)
    flat = av.VideoFrame(frame.width, frame.height, "yuv444p10le")
    flat.colorspace, flat.color_range = deep.colorspace, deep.color_range
    for plane, given, grey in zip(
        planes_of(flat), planes, (colour.mid_grey, 512, 512), strict=True
    ):
        plane[:] = (given - np.float32(grey)) * opacity + (grey + 0.5)
    return flat


@dataclass(eq=False)
class Frame:
    pixels: av.VideoFrame | BgrImage = field(repr=False)  # as decoded, or upright BGR
    index: int
    time: float  # seconds from the first frame
    stamp: Fraction  # seconds from the start of the recording, which audio may have begun
    duration: Fraction
    captured: float | None = None  # on the monotonic clock; live sources only
    loudness: float | None = None  # root mean square of its sound, from 0 to 1
    pixel_aspect: Fraction = Fraction(1)  # of the upright frame
    orientation: Orientation = field(default_factory=Orientation)
    colour: Colour = field(default_factory=Colour)
    packets: list[TrackPacket] = field(default_factory=list)  # read since the frame before
    transparent: Raster | None = None  # a photo that is not all opaque, as upright BGRA

    @cached_property
    def size(self) -> Size:
        if isinstance(self.pixels, np.ndarray):
            return size_of(self.pixels)
        return self.orientation.turned((self.pixels.width, self.pixels.height))

    @property
    def age_ms(self) -> float | None:
        """The time since a live source's frame was captured."""
        return None if self.captured is None else 1000 * (time.monotonic() - self.captured)

    def image(self, size: Size | None = None) -> BgrImage:
        """Upright 8-bit BGR, tone-mapped if HDR, at full size or scaled to `size`."""
        if isinstance(self.pixels, np.ndarray):
            return shrink(self.pixels, size or self.size)
        width, height = self.orientation.turned(size or self.size)
        purpose, method = ("scaled", "AREA") if size else ("full", "BILINEAR")
        usual = size and self.pixels.format.name in _USUAL_LAYOUTS
        pixels = _shrunk(self.pixels, (width, height)) if usual else self.pixels
        bgr: Raster = reformat(
            pixels, purpose, width=width, height=height, format="bgr24", interpolation=method
        ).to_ndarray()
        if self.colour.hdr:
            bgr = tone_map(bgr, self.colour.transfer)
        return np.ascontiguousarray(self.orientation.upright(bgr))

    def release(self) -> None:
        """Gives the pixels back to the decoder. All but them and `image` may still be used."""
        self.size  # noqa: B018  (It is cached while it can be.)
        del self.pixels

    def flatten_alpha(self) -> None:
        """What lies under transparent pixels is arbitrary, and must not be seen."""
        if not isinstance(self.pixels, av.VideoFrame):
            return
        layout = self.pixels.format
        if not layout.has_palette and not any(part.is_alpha for part in layout.components):
            return
        if self.colour.bits > 8 or self.colour.hdr:
            self.pixels = _over_grey(self.pixels, self.colour)
        else:
            bgra = reformat(self.pixels, "alpha", format="bgra").to_ndarray()
            self.pixels = self.orientation.upright(as_bgr(bgra))
            self.orientation, self.colour = Orientation(), Colour()
