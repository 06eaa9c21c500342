"""Decides, frame by frame and from the images alone, what work each frame needs."""

import cv2
import numpy as np

from streamsal.analysis.prepare.bars import active_area
from streamsal.analysis.prepare.cuts import CutFinder
from streamsal.analysis.prepare.frames import PreparedFrame, SourceFrame
from streamsal.config import Keyframes
from streamsal.core.arrays import (
    GreyImage,
)
from streamsal.core.geometry import WORKING_SCALE, Box, inside, size_of, to_fractions, working_size
from streamsal.core.images import to_grid

_VISIBLE_CHANGE = 7  # grey levels, in any patch of 3×3 cells
_SETTLING = 0.5  # Seconds of stillness before the result is taken as final.
_ROUNDING = 0.002  # seconds; keeps rounded timestamps from putting a keyframe off by a frame


class Scheduler:
    def __init__(self, settings: Keyframes, grid_side: int) -> None:
        self._settings, self._grid_side = settings, grid_side
        self._cuts = CutFinder(settings.cut_threshold)
        self._active: Box | None = None
        self._analysed: GreyImage = np.zeros((0, 0), np.uint8)  # the last frame that was analysed
        self._reference = self._analysed  # the last frame that visibly changed
        self._time = self._changed_at = self._keyframe_at = -np.inf

    def prepare(self, frame: SourceFrame) -> PreparedFrame:
        """Scales the frame down, once. Give it the frames in order."""
        image = frame.image(working_size(frame.size, self._grid_side, float(frame.pixel_aspect)))
        thumbnail, time = to_grid(image), frame.time
        grey = cv2.cvtColor(thumbnail, cv2.COLOR_BGR2GRAY)
        same_size = grey.shape == self._reference.shape
        active = active_area(grey, self._active if same_size else None)
        cut = self._cuts.is_cut(inside(thumbnail, active))
        if cut:
            active = active_area(grey, None)
        broken = cut or time < self._time
        new_shot = broken or not same_size or active != self._active
        self._time = time

        unchanged = self._has_settled(grey, new_shot) and self._settings.skip_unchanged
        due = time - self._keyframe_at >= self._settings.interval - _ROUNDING
        keyframe = new_shot or (due and not unchanged)
        if keyframe:
            self._keyframe_at = time

        fractions = to_fractions(active, size_of(grey))
        left, top, right, bottom = (side * WORKING_SCALE for side in active)
        thumbnail, grey = (np.ascontiguousarray(inside(part, active)) for part in (thumbnail, grey))
        previous = grey if new_shot else self._analysed
        if not unchanged:
            self._analysed, self._active = grey, active
        return PreparedFrame(
            frame.index,
            time,
            frame.size,
            frame.image,
            fractions,
            image[top:bottom, left:right],
            thumbnail,
            grey,
            previous,
            new_shot=new_shot,
            reshaped=new_shot and not broken,
            cut=cut,
            keyframe=keyframe,
            unchanged=unchanged,
        )

    def _has_settled(self, grey: GreyImage, new_shot: bool) -> bool:
        """Whether the image has stood still for a while, and has had a keyframe since it moved."""
        patches = cv2.blur(grey, (3, 3))
        if new_shot or cv2.norm(patches, self._reference, cv2.NORM_INF) > _VISIBLE_CHANGE:
            self._reference, self._changed_at = patches, self._time
        return self._time - self._changed_at > _SETTLING and self._keyframe_at >= self._changed_at
