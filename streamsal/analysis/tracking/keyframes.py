"""Decides, frame by frame and from the pictures alone, what work each frame needs."""

from dataclasses import dataclass

import cv2
import numpy as np

from streamsal.analysis.tracking.bars import scene_box
from streamsal.analysis.tracking.cuts import CutFinder
from streamsal.config import Keyframes
from streamsal.core.geometry import PICTURE_SCALE, Array, Box, inside, size_of, to_fractions
from streamsal.core.images import to_grid

_VISIBLE_CHANGE = 7  # grey levels, in any patch of 3×3 cells
_SETTLING = 0.5  # Seconds of stillness before the result is taken as final.


@dataclass(frozen=True)
class Plan:
    time: float
    scene: Array  # the frame less its bars, as a box in fractions
    picture: Array  # the scene in BGR at working size
    colours: Array  # the same on the grid
    grey: Array
    previous_grey: Array | None  # None where nothing carries over: the start, a cut, a new shape
    keyframe: bool
    cut: bool
    unchanged: bool  # The last result still holds.


class Scheduler:
    def __init__(self, settings: Keyframes) -> None:
        self._settings = settings
        self._cuts = CutFinder(settings.cut_threshold)
        self._scene: Box | None = None
        self._analysed: Array | None = None  # the last frame that was analysed
        self._reference: Array = np.zeros((0, 0), np.uint8)  # the last frame that visibly changed
        self._time = self._changed_at = self._keyframe_at = -np.inf

    def plan(self, picture: Array, time: float) -> Plan:
        colours = to_grid(picture)
        grey = cv2.cvtColor(colours, cv2.COLOR_BGR2GRAY)
        same_shape = grey.shape == self._reference.shape
        scene = scene_box(grey, self._scene if same_shape else None)
        cut = self._cuts.is_cut(inside(colours, scene))
        if cut:
            scene = scene_box(grey, None)
        fresh = cut or not same_shape or scene != self._scene or time < self._time
        self._time = time

        patches = cv2.blur(grey, (3, 3))
        if fresh or cv2.norm(patches, self._reference, cv2.NORM_INF) > _VISIBLE_CHANGE:
            self._reference, self._changed_at = patches, time
        settled = time - self._changed_at > _SETTLING and self._keyframe_at >= self._changed_at
        unchanged = self._settings.skip_unchanged and settled
        # The slack keeps rounded timestamps from putting a keyframe off by a frame.
        due = time - self._keyframe_at >= self._settings.interval - 0.002
        keyframe = fresh or (due and not unchanged)
        if keyframe:
            self._keyframe_at = time

        fractions = to_fractions(scene, size_of(grey))
        left, top, right, bottom = (side * PICTURE_SCALE for side in scene)
        picture = picture[top:bottom, left:right]
        colours, grey = (np.ascontiguousarray(inside(layer, scene)) for layer in (colours, grey))
        previous = None if fresh else self._analysed
        if not unchanged:
            self._analysed, self._scene = grey, scene
        return Plan(time, fractions, picture, colours, grey, previous, keyframe, cut, unchanged)
