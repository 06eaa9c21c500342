"""The ways to arrange a shot, and how well each would serve it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from streamsal.core.geometry import Box, Size, area_of
from streamsal.reframe.camera import Camera, State, best_path
from streamsal.reframe.evidence import Beat
from streamsal.reframe.framing import faults, interest_in, sliced_faces
from streamsal.reframe.stacks import Stack, mended, pair_stack, people_stacks, slide_stack, views_of
from streamsal.reframe.subtitles import Band
from streamsal.results import Target

WHOLE: Target = (0.0, 0.0, 1.0, 1.0)
_WIDER = (1.4, 1.9)  # times the full crop
_NEARLY_ALL = 0.88  # of the frame's area, or of the output's
_NARROWER = 0.85  # times the frame's shape
_EMPTY = 0.8  # what an output with nothing but blur would cost
_SPLIT = 0.05  # and what a second panel does


@dataclass(frozen=True)
class Order:
    """What the user asked for."""

    kind: str  # as `--layout` names it
    shape: float  # the output's width over its height, in pixels of the frame
    centring: float  # 0 to 1: how much less interest counts at a view's sides

    def lifts_subtitles(self, active: Box) -> bool:
        """Whether they may need a panel, as the output is too narrow to hold them."""
        is_narrow = self.shape < _NARROWER * (active[2] - active[0]) / (active[3] - active[1])
        return is_narrow and self.kind in ("auto", "stack")


@dataclass(frozen=True)
class Layout:
    """A camera and where its view goes, or fixed panels."""

    camera: Camera | None = None
    to: Target = WHOLE
    panels: Stack = ()
    band: Box | None = None  # of subtitles, shown below all that
    glides_from: Stack = field(default=(), compare=False)  # the same panels, before they moved

    def suits(self, band: Band | None) -> bool:
        """Whether it shows the subtitles whole: in this very band, or in the whole picture."""
        is_whole = self.camera and not self.band and not self.camera.room.any()
        return bool(is_whole) or self.band == (band.box if band else None)

    def worth(self, beats: Sequence[Beat]) -> float:
        """The mean share of interest shown, less the faults and the room left empty."""
        if self.camera:
            return best_path(self.camera, beats, State())[1] - _EMPTY * (1 - area_of(self.to))
        views = views_of(self.panels)
        gains = [interest_in(b, views) - faults(b, views, together=True)[0] for b in beats[::3]]
        empty = 1 - sum(area_of(panel.to) for panel in self.panels)
        return float(np.mean(gains)) - _EMPTY * empty - _SPLIT


def crop_size(room: Size, shape: float) -> Size:
    """The largest even size in `room` whose width is `shape` times its height."""

    def even(side: float, most: int) -> int:
        return min(max(2 * round(side / 2), 2), most - most % 2) or 1

    return even(room[1] * shape, room[0]), even(room[0] / shape, room[1])


def candidates(order: Order, beats: Sequence[Beat], band: Band | None) -> Iterator[Layout]:
    kind, shape, active = order.kind, order.shape, beats[0].active
    if kind != "fit":
        for layout in _parts(*_above(band, order, active), beats):
            yield replace(layout, band=band.box if band else None)
    room = active[2] - active[0], active[3] - active[1]
    whole = _fitted(room, shape)
    if kind == "fit" or (kind == "auto" and area_of(whole) < _NEARLY_ALL):
        yield Layout(Camera(active, room, order.centring), whole)


def adjusted(
    layout: Layout, order: Order, beats: Sequence[Beat], band: Band | None
) -> Layout | None:
    """A stack of people with its panels moved to hold them, if it slices a face at either end of
    `beats`."""
    order, bounds = _above(band, order, beats[0].active)
    if not layout.panels or layout.panels[0].from_ == bounds:
        return None
    if not any(sliced_faces(beat, views_of(layout.panels)).any() for beat in (beats[0], beats[-1])):
        return None
    panels = mended(layout.panels, beats, bounds, order.shape)
    if panels == layout.panels:
        return None
    return replace(layout, panels=panels, glides_from=layout.panels)


def _above(band: Band | None, order: Order, active: Box) -> tuple[Order, Box]:
    """What the subtitles leave of the output, and of the frame."""
    if not band:
        return order, active
    shape = order.shape / (1 - band.share(order.shape))
    return replace(order, shape=shape), (*active[:3], band.box[1])


def _parts(order: Order, bounds: Box, beats: Sequence[Beat]) -> Iterator[Layout]:
    """The layouts that show some of `bounds`."""
    kind, shape, centring = order.kind, order.shape, order.centring
    room = bounds[2] - bounds[0], bounds[3] - bounds[1]
    full = crop_size(room, shape)
    if kind == "stack" and (pair := pair_stack(beats, bounds, shape)):
        yield Layout(panels=pair)
        return
    if kind == "auto":
        yield from (Layout(panels=stack) for stack in people_stacks(beats, bounds, shape))
    yield Layout(Camera(bounds, full, centring))
    if kind != "auto":
        return
    for wider in _WIDER:
        size = min(round(full[0] * wider), room[0]), min(round(full[1] * wider), room[1])
        if size[0] * size[1] < _NEARLY_ALL * room[0] * room[1]:
            yield Layout(Camera(bounds, size, centring), _fitted(size, shape))
    if inset := slide_stack(beats, bounds, shape):
        yield Layout(panels=inset)


def _fitted(size: Size, shape: float) -> Target:
    """The middle of the output, as large as a picture of `size` can be."""
    excess = size[0] / size[1] / shape
    across, down = (1 - min(excess, 1)) / 2, (1 - min(1 / excess, 1)) / 2
    return across, down, 1 - across, 1 - down
