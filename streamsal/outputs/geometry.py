"""An output's size, and where each part of a frame goes in it."""

from dataclasses import dataclass
from fractions import Fraction
from itertools import product
from typing import Self

from streamsal.core.geometry import Box, Size
from streamsal.media.frame import Frame
from streamsal.media.write.planes import Composition
from streamsal.outputs.sizes import SAME_SHAPE, Scale
from streamsal.reframe.crop_path import CropPath
from streamsal.reframe.layouts import crop_size
from streamsal.results import Panel, Result

_ROUNDING = 2  # pixels


@dataclass(frozen=True)
class Geometry:
    """Settled by the first frame. Later ones are fitted to it, and nothing is stretched."""

    size: Size
    pixel_aspect: Fraction
    step: int  # of sizes and places: 2 in video, as 4:2:0 has no odd ones

    @classmethod
    def of(
        cls,
        frame: Frame,
        scale: Scale | None,
        step: int,
        aspect: Fraction | None = None,
        path: CropPath | None = None,
    ) -> Self:
        """Of an output that is reframed to `aspect` or by `path`, or else shows the whole frame."""
        if aspect:
            size = crop_size(frame.size, float(aspect / frame.pixel_aspect))
        else:
            size = path.output_size(frame) if path else frame.size
        if scale:
            shape = aspect or frame.pixel_aspect * size[0] / size[1]
            return cls(scale.size(float(shape)), Fraction(1), step)
        return cls((size[0] + size[0] % step, size[1] + size[1] % step), frame.pixel_aspect, step)

    def whole(self, frame: Frame) -> Composition:
        """All of the frame, between black bars if its shape is not the output's."""
        view, place = self._unscaled((0, 0, *frame.size), self.size, frame), (0, 0, *self.size)
        width, height = view[2:]
        shape = float(self.pixel_aspect / frame.pixel_aspect) * self.size[0] / self.size[1]
        if abs(shape * height / width - 1) >= SAME_SHAPE:
            across = max(round(height * shape) - width, 0) // 2
            down = max(round(width / shape) - height, 0) // 2
            view = -across, -down, width + across, height + down
        return Composition(self.size, [(view, place)])

    def reframed(self, frame: Frame, result: Result) -> Composition:
        if not result.panels:
            return self.whole(frame)
        parts = [self._placed(panel, frame) for panel in result.panels]
        if _cover([place for _, place in parts], self.size):
            return Composition(self.size, parts)
        return Composition(self.size, parts, result.maps.lit)

    def _placed(self, panel: Panel, frame: Frame) -> tuple[Box, Box]:
        """Panels that meet in fractions meet in pixels, as each edge is rounded on its own."""
        left, right = self._span(panel.to[0] * self.size[0], panel.to[2] * self.size[0], 0)
        top, bottom = self._span(panel.to[1] * self.size[1], panel.to[3] * self.size[1], 1)
        width, height = right - left, bottom - top
        view = self._unscaled(panel.from_, (width, height), frame)
        sides = view[2] - view[0], view[3] - view[1]
        shape = float(frame.pixel_aspect / self.pixel_aspect) * sides[0] / sides[1]
        excess = shape * height / width
        if abs(excess - 1) > SAME_SHAPE + _ROUNDING / min(*sides, width, height):
            across, down = width * max(1 - excess, 0) / 2, height * max(1 - 1 / excess, 0) / 2
            left, right = self._span(left + across, right - across, 0)
            top, bottom = self._span(top + down, bottom - down, 1)
        return view, (left, top, right, bottom)

    def _span(self, start: float, end: float, axis: int) -> tuple[int, int]:
        step = self.step
        first = min(step * round(start / step), self.size[axis] - step)
        return first, max(step * round(end / step), first + step)

    def _unscaled(self, view: Box, size: Size, frame: Frame) -> Box:
        """An odd side gains a line, where that saves scaling it by so little."""
        left, top, right, bottom = view
        fits = 0 <= size[0] - (right - left) < self.step > size[1] - (bottom - top) >= 0
        if fits and frame.pixel_aspect == self.pixel_aspect:
            return left, top, left + size[0], top + size[1]
        return view


def _cover(places: list[Box], size: Size) -> bool:
    """Whether the places leave nothing of an output of `size` bare."""
    across, down = (
        sorted({0, size[axis], *(edge for place in places for edge in place[axis::2])})
        for axis in (0, 1)
    )
    return all(
        any(left <= x < right and top <= y < bottom for left, top, right, bottom in places)
        for x, y in product(across[:-1], down[:-1])
    )
