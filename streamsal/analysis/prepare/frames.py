"""A frame as the analysis takes it, and as it leaves the first step."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Protocol

from streamsal.core.arrays import BgrImage, Floats, FractionalBox, GreyImage, Raster
from streamsal.core.geometry import Box, Size, size_of
from streamsal.core.images import as_bgr, shrink


class SourceFrame(Protocol):
    index: int
    time: float  # seconds
    pixel_aspect: Fraction
    loudness: float | None  # root mean square of its sound, 0 to 1; None where there is none

    @property
    def size(self) -> Size: ...

    def image(self, size: Size | None = None) -> BgrImage:
        """The upright frame, at full size or scaled to `size`."""


@dataclass
class ArrayFrame:
    """A caller's own array: BGR, BGRA or grey, of any type that `as_bgr` takes."""

    pixels: Raster
    index: int
    time: float
    loudness: float | None = None
    pixel_aspect: Fraction = Fraction(1)

    @property
    def size(self) -> Size:
        return size_of(self.pixels)

    def image(self, size: Size | None = None) -> BgrImage:
        return shrink(as_bgr(self.pixels), size or self.size)


@dataclass(frozen=True)
class Choice:
    """The subject to follow: an object's id where that is known, and a point on it."""

    point: Floats  # x and y, in fractions of the frame
    id: int | None = None


@dataclass(frozen=True)
class Guidance:
    ignore: tuple[FractionalBox, ...]
    protect: tuple[FractionalBox, ...]
    choice: Choice | None
    renewed: bool  # since the last frame


@dataclass(frozen=True)
class PreparedFrame:
    index: int
    time: float
    gap: float  # seconds since the frame before
    size: Size  # of the source frame
    load_image: Callable[[], BgrImage]  # at that size
    active: FractionalBox  # the frame less its black bars
    lit: Box  # the same, to the pixel
    image: BgrImage  # the active area at working size
    thumbnail: BgrImage  # the same on the grid
    grey: GreyImage
    previous_grey: GreyImage  # of the last frame that had a flow; its own in a new shot
    loudness: float | None
    guidance: Guidance
    ignored: list[Box]  # `guidance.ignore`, in cells
    new_shot: bool  # No map carries over: the start, a cut, a step back in time, or a new shape.
    reshaped: bool  # The shot is new only in its size or bars, so its objects are the same.
    cut: bool
    keyframe: bool
    resting: bool  # So little has moved since the last flow that the last objects still hold.
    unchanged: bool  # The last result still holds.
