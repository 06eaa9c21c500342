"""All that lasts through a shot. Each cut starts a new one, so nothing leaks across."""

from collections.abc import Callable, Mapping
from functools import partial

import cv2
import numpy as np

from streamsal.analysis.flow.anchor import Anchor
from streamsal.analysis.flow.warp import carry, chained, positions
from streamsal.analysis.fusion import CueMaps
from streamsal.analysis.gaze import Gaze
from streamsal.analysis.measure import MeasuredFrame
from streamsal.analysis.pixels.motion import leftover_motion
from streamsal.analysis.tracking.marks import FACE_DEAD_ZONE, TEXT_DEAD_ZONE, Mark, followed
from streamsal.analysis.tracking.speech import Voice
from streamsal.analysis.tracking.tracks import Tracker
from streamsal.config import Objects
from streamsal.core.arrays import Floats, Labels, Map
from streamsal.core.geometry import Box, size_of, to_pixels, within
from streamsal.core.smoothing import blend

_SHORTEST_STEP = 1e-3  # seconds
_MOTION_TIME = 0.015
_SUSPICION_KEPT = 0.3  # at each keyframe
_AROUND_CHOSEN = 0.03  # of the frame


class Shot:
    """Maps are on the grid and describe the latest frame, unless they say otherwise."""

    def __init__(
        self, first: MeasuredFrame, weights: Mapping[str, float], tracker: Tracker
    ) -> None:
        shape = first.contrast.shape
        self.began = self.time = self.looked_at = first.prepared.time
        self.elapsed = _SHORTEST_STEP  # seconds since the frame before
        self.looked = False  # whether this frame got a fresh look, and so new objects
        self.steady = False  # whether this is a keyframe that bears out what the flow carried
        self.crops: dict[Box, float] = {}  # when each of the recent second looks was taken
        self.cues = CueMaps(weights, shape)
        self.saliency: Map = np.zeros(shape, np.float32)  # 0 to 1
        self.motion = self.saliency  # 0 to 1: how surely a cell moves on its own
        self.labels: Labels = np.zeros(shape, np.int32)  # objects, as the last look numbered them
        self.owned_at: Floats = np.full(shape, -np.inf)  # when a cell was last part of an object
        self.occupied = 0.0  # seconds for which any object was in view
        # Maps are read straight from the anchor, as warping them frame by frame blurs them.
        self.anchor = Anchor(first.lab, self.labels, self.labels)
        self.origins = positions(*shape)  # where each cell was in the anchor
        self.tracker = tracker
        self.faces: list[Mark] = []
        self.text: list[Mark] = []
        self._suspected = self.saliency  # in the anchor: the chance of a face or text
        self.voice = Voice()
        self.gaze = Gaze(shape)
        # For each region of the last keyframe: Liang's two features together, and all of Eq. 7.
        self.region_features: Floats = np.zeros(0)
        self.region_saliency: Floats = np.zeros(0)

    def advance(self, frame: MeasuredFrame, settings: Objects) -> None:
        """Brings to this frame all that does not depend on its saliency."""
        prepared, view = frame.prepared, frame.keyframe and frame.keyframe.view
        if not prepared.new_shot:
            self.elapsed, self.time = max(prepared.time - self.time, _SHORTEST_STEP), prepared.time
            self.origins = chained(self.origins, frame.flow)
            # The first frames have no past to be averaged with.
            age = max(self.time - self.began, self.elapsed)
            share = blend(self.elapsed, _MOTION_TIME) / blend(age, _MOTION_TIME)
            now = leftover_motion(frame.flow, 1 - self.saliency)
            self.motion = cv2.addWeighted(self.motion, 1 - share, now, share, 0)
            self.gaze.see(self.motion, self.elapsed)
        faces, text = (view.faces, view.text) if view else (None, None)
        self.faces = followed(
            self.faces, faces, frame, self.elapsed, FACE_DEAD_ZONE, settings.min_face_score
        )
        self.text = followed(
            self.text, text, frame, self.elapsed, TEXT_DEAD_ZONE, settings.min_text_score
        )
        self.voice.hear(prepared.loudness, self.elapsed)
        for face in self.faces:
            face.lips.watch(prepared.image, face.box, face.step, self.voice.heard, self.elapsed)
        if choice := prepared.guidance.choice:
            point = within(np.tile(choice.point, 2), prepared.active)
            self.tracker.choose(point, choice.id, self.time)

    def chosen_cells(self) -> Box | None:
        """Where the subject that the user chose is, or is being looked for."""
        box = self.tracker.chosen_box()
        if box is None:
            return None
        return to_pixels(box + np.array([-1, -1, 1, 1]) * _AROUND_CHOSEN, size_of(self.saliency))

    def regions(self) -> Callable[[], Labels]:
        """The last keyframe's regions in this frame, worked out only if called."""
        return partial(carry, self.anchor.regions, self.origins)

    def suspected(self) -> Callable[[], Map]:
        """The chance of a face or text, which falls only slowly. Worked out only if called."""
        return partial(carry, self._suspected, self.origins)

    def drop_anchor(self, anchor: Anchor, frame: MeasuredFrame) -> None:
        """Makes this the frame that later ones are carried from."""
        self._suspected = self.suspected()()
        self.gaze.drop_anchor(self.origins, self.time)
        if frame.keyframe:
            view = frame.keyframe.view
            since = np.inf if frame.prepared.new_shot else self.elapsed
            self.gaze.look(view.gaze if view else None, self.saliency, since)
            if view and view.suspected is not None:
                self._suspected = np.maximum(view.suspected, self._suspected * _SUSPICION_KEPT)
        self.anchor, self.origins = anchor, positions(*self.saliency.shape)
