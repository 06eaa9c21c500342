"""Decides, frame by frame and from the images alone, what work each frame needs."""

import cv2
import numpy as np

from streamsal.analysis.prepare.bars import active_area, lit_area
from streamsal.analysis.prepare.cuts import CutFinder
from streamsal.analysis.prepare.frames import PreparedFrame, SourceFrame
from streamsal.analysis.prepare.guide import Guide, cells_of, painted_out
from streamsal.config import Keyframes
from streamsal.core.arrays import GreyImage, Raster
from streamsal.core.geometry import (
    Box,
    Size,
    inside,
    size_of,
    to_fractions,
    to_working,
    working_size,
)
from streamsal.core.images import to_grid
from streamsal.core.kernel import kernel
from streamsal.core.projection import WHOLE

_VISIBLE_CHANGE = 7  # grey levels, in any patch of 3×3 cells
_SLIGHT_MOVE, _LONGEST_REST = 28, 0.12  # the same; and seconds for which so little may wait
_SHORTEST_REST = 0.025  # seconds; so a source above 40 fps rests on some frames, whatever moves
_SETTLING = 0.5  # Seconds of stillness before the result is taken as final.
_ROUNDING = 0.002  # seconds; keeps rounded timestamps from putting a keyframe off by a frame
_MARKED_CHANGE = 24  # grey levels
_SUDDEN_AREA = 0.001  # of the frame, from one frame to the next: a short subtitle
_GRADUAL_AREA = 0.003  # since the last keyframe: a title fading in, or someone entering


class Scheduler:
    def __init__(self, settings: Keyframes, grid_side: int, guide: Guide) -> None:
        self._settings, self._grid_side, self._guide = settings, grid_side, guide
        self._cuts = CutFinder(settings.cut_threshold)
        self._active: Box | None = None
        self._grid: Size | None = None
        self._size: Size | None = None
        self._lit: Box = (0, 0, 0, 0)
        # The last frames that had a flow, that visibly changed, and that were keyframes.
        self._analysed: GreyImage = np.zeros((0, 0), np.uint8)
        self._analysed_patches = self._reference = self._keyframe = self._analysed
        self._analysed_at = self._changed_at = self._keyframe_at = -np.inf
        self._time = self._shot_at = -np.inf
        self._has_news = False  # since the last keyframe

    def prepare(self, frame: SourceFrame) -> PreparedFrame:
        """Scales the frame down, once. Give it the frames in order."""
        guidance, time = self._guide.guidance(frame.size, frame.time), frame.time
        image = frame.image(working_size(frame.size, self._grid_side, float(frame.pixel_aspect)))
        thumbnail = to_grid(image)
        grid, grey = size_of(thumbnail), cv2.cvtColor(thumbnail, cv2.COLOR_BGR2GRAY)
        with_bars, active = grey, active_area(grey, self._active if grid == self._grid else None)
        if guidance.ignore:
            zones = [cells_of(zone, WHOLE, grid) for zone in guidance.ignore]
            image = painted_out(image, thumbnail, zones)
            thumbnail = to_grid(image)
            grey = cv2.cvtColor(thumbnail, cv2.COLOR_BGR2GRAY)
        cut = self._cuts.is_cut(inside(thumbnail, active))
        if cut:
            active = active_area(with_bars, None)
        gap = time - self._time
        broken = cut or gap < 0
        new_shot = broken or (frame.size, grid, active) != (self._size, self._grid, self._active)
        self._time, self._size, self._grid, self._active = time, frame.size, grid, active

        grey, fractions = _cropped(grey, active), to_fractions(active, grid)
        if new_shot:
            self._shot_at, has_bars = time, active != (0, 0, *grid)
            self._lit = lit_area(frame.image(), fractions) if has_bars else (0, 0, *frame.size)
        previous, forced = grey if new_shot else self._analysed, new_shot or guidance.renewed
        patches, lazy = cv2.blur(grey, (3, 3)), self._settings.skip_unchanged
        unchanged = self._has_settled(patches, forced) and lazy
        keyframe = forced or (not unchanged and self._is_due(grey, previous))
        if keyframe:
            self._keyframe, self._keyframe_at, self._has_news = grey, time, False
        resting = not keyframe and (unchanged or (lazy and self._is_resting(patches)))
        if not resting:
            self._analysed, self._analysed_patches, self._analysed_at = grey, patches, time
        return PreparedFrame(
            frame.index,
            time,
            gap,
            frame.size,
            frame.image,
            fractions,
            self._lit,
            _cropped(image, to_working(active)),
            _cropped(thumbnail, active),
            grey,
            previous,
            frame.loudness,
            guidance,
            [cells_of(zone, fractions, size_of(grey)) for zone in guidance.ignore],
            new_shot=new_shot,
            reshaped=new_shot and not broken,
            cut=cut,
            keyframe=keyframe,
            resting=resting,
            unchanged=unchanged,
        )

    def _has_settled(self, patches: GreyImage, forced: bool) -> bool:
        """Whether the image has stood still for a while, and has had a keyframe since it moved."""
        if forced or cv2.norm(patches, self._reference, cv2.NORM_INF) > _VISIBLE_CHANGE:
            self._reference, self._changed_at = patches, self._time
        return self._time - self._changed_at > _SETTLING and self._keyframe_at >= self._changed_at

    def _is_resting(self, patches: GreyImage) -> bool:
        waited = self._time - self._analysed_at + _ROUNDING
        moved = cv2.norm(patches, self._analysed_patches, cv2.NORM_INF)
        return waited < _SHORTEST_REST or (moved < _SLIGHT_MOVE and waited < _LONGEST_REST)

    def _is_due(self, grey: GreyImage, previous: GreyImage) -> bool:
        self._has_news = (
            self._has_news
            or _has_new(grey, previous, 1, _SUDDEN_AREA)
            or _has_new(grey, self._keyframe, 2, _GRADUAL_AREA)
        )
        waited, settings = self._time - self._keyframe_at + _ROUNDING, self._settings
        # A shot's first look had no motion to go by, so news does not wait for the second.
        is_second = self._keyframe_at == self._shot_at and settings.notice < settings.interval
        return waited >= settings.interval or (
            self._has_news and (is_second or waited >= settings.notice)
        )


def _cropped(image: Raster, box: Box) -> Raster:
    """Packed and writable, as each other kind of array would compile the kernels again."""
    return np.require(inside(image, box), requirements=["C", "W"])


@kernel
def _stands_out(one: GreyImage, other: GreyImage, y: int, x: int, reach: int) -> bool:
    sign = 1 if one[y, x] > other[y, x] else -1
    for i in range(max(y - reach, 0), min(y + reach + 1, one.shape[0])):
        for j in range(max(x - reach, 0), min(x + reach + 1, one.shape[1])):
            if sign * (np.int32(one[y, x]) - np.int32(other[i, j])) <= _MARKED_CHANGE:
                return False
    return True


@kernel
def _has_new(grey: GreyImage, before: GreyImage, reach: int, share: float) -> bool:
    """Whether over this share of cells differ markedly from all within `reach` cells in the other
    frame. A head that sways has none, and a subtitle that comes or goes has many."""
    count = 0
    for y in range(grey.shape[0]):
        for x in range(grey.shape[1]):
            if abs(np.int32(grey[y, x]) - np.int32(before[y, x])) > _MARKED_CHANGE:
                count += _stands_out(grey, before, y, x, reach) or _stands_out(
                    before, grey, y, x, reach
                )
        if count > share * grey.size:
            return True
    return False
