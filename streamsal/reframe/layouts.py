"""The ways to arrange a shot, and how well each would serve it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from streamsal.core.arrays import Floats
from streamsal.core.geometry import Box, Size, area_of
from streamsal.reframe.camera import Camera, State, best_path
from streamsal.reframe.evidence import Beat
from streamsal.reframe.framing import faults, interest_in
from streamsal.reframe.stacks import people_panels, slide_panels
from streamsal.results import Panel, Target

WHOLE: Target = (0.0, 0.0, 1.0, 1.0)
_WIDER = (1.4, 1.9)  # times the full crop
_EMPTY = 0.62  # what an output with nothing but blur would cost
_SPLIT = 0.2  # and what a second panel does


@dataclass(frozen=True)
class Layout:
    """A camera and where its view goes, or fixed panels."""

    camera: Camera | None = None
    to: Target = WHOLE
    panels: tuple[Panel, ...] = ()

    def worth(self, beats: Sequence[Beat]) -> float:
        """The mean share of interest shown, less the faults and the room left empty."""
        if self.camera:
            return best_path(self.camera, beats, State())[1] - _EMPTY * (1 - area_of(self.to))
        views: Floats = np.array([panel.from_ for panel in self.panels], float)
        gains = [interest_in(b, views) - faults(b, views, together=True)[0] for b in beats[::3]]
        empty = 1 - sum(area_of(panel.to) for panel in self.panels)
        return float(np.mean(gains)) - _EMPTY * empty - _SPLIT


def crop_size(room: Size, shape: float) -> Size:
    """The largest even size in `room` whose width is `shape` times its height."""

    def even(side: float, most: int) -> int:
        return min(max(2 * round(side / 2), 2), most - most % 2) or 1

    return even(room[1] * shape, room[0]), even(room[0] / shape, room[1])


def candidates(
    kind: str, bounds: Box, shape: float, centring: float, beats: Sequence[Beat]
) -> Iterator[Layout]:
    """For the part `bounds` of the frame, in an output whose width is `shape` times its height."""
    room = bounds[2] - bounds[0], bounds[3] - bounds[1]
    full = crop_size(room, shape)
    stacked = (
        people_panels(beats, bounds, shape, kind == "stack") if kind in ("auto", "stack") else ()
    )
    if stacked:
        yield Layout(panels=stacked)
    if kind in ("auto", "crop") or (kind == "stack" and not stacked):
        yield Layout(Camera(bounds, full, centring))
    if kind == "auto":
        for wider in _WIDER:
            width, height = (
                min(round(side * wider), most) for side, most in zip(full, room, strict=True)
            )
            if width * height < 0.85 * room[0] * room[1]:  # Nearly all is better shown whole.
                yield Layout(
                    Camera(bounds, (width, height), centring), _fitted((width, height), shape)
                )
        if inset := slide_panels(beats, bounds, shape):
            yield Layout(panels=inset)
    if kind == "fit" or (kind == "auto" and full[0] * full[1] < 0.9 * room[0] * room[1]):
        yield Layout(Camera(bounds, room, centring), _fitted(room, shape))


def _fitted(size: Size, shape: float) -> Target:
    """The middle of the output, as large as a picture of `size` can be."""
    excess = size[0] / size[1] / shape
    across, down = (1 - min(excess, 1)) / 2, (1 - min(1 / excess, 1)) / 2
    return across, down, 1 - across, 1 - down
