"""All that lasts through a shot. Each cut starts a new one, so nothing leaks across."""

from collections.abc import Callable, Mapping
from functools import partial

import cv2
import numpy as np

from streamsal.analysis.flow.anchor import Anchor
from streamsal.analysis.flow.warp import carry, positions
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


class CueMaps:
    """The latest map of each cue, by name. They share one array, so that one product sums them."""

    def __init__(self, weights: Mapping[str, float], shape: tuple[int, ...]) -> None:
        self._rows = {name: row for row, name in enumerate(weights)}
        self._weights = np.array(list(weights.values()), np.float32)
        self.stack = np.zeros((len(weights), *shape), np.float32)

    def __getitem__(self, name: str) -> Map:
        return self.stack[self._rows[name]]

    def __setitem__(self, name: str, values: Map | float) -> None:
        self.stack[self._rows[name]] = values

    def odds(self, without: str = "") -> Map:
        """The weighted sum, in log-odds."""
        weights = self._weights * np.array([name != without for name in self._rows])
        return (weights @ self.stack.reshape(len(weights), -1)).reshape(self.stack.shape[1:])


class Shot:
    """Maps are on the grid and describe the latest frame, unless they say otherwise."""

    def __init__(
        self, first: MeasuredFrame, weights: Mapping[str, float], tracker: Tracker
    ) -> None:
        shape = first.contrast.shape
        self.began = self.time = self.looked_at = first.prepared.time
        self.elapsed = _SHORTEST_STEP  # seconds since the frame before
        self.looked = (
            False  # whether this frame got a fresh look, after which objects are grown anew
        )
        self.cues = CueMaps(weights, shape)
        self.saliency: Map = np.zeros(shape, np.float32)  # 0 to 1
        self.expected = self.saliency  # the last frame's saliency, moved by the flow
        self.motion = self.saliency  # 0 to 1: how surely a cell moves on its own
        self.labels: Labels = np.zeros(shape, np.int32)  # objects, as the last look numbered them
        self.owned_at: Floats = np.full(shape, -np.inf)  # when a cell was last part of an object
        # Maps are read straight from the anchor, as warping them frame by frame blurs them.
        self.anchor = Anchor(first.lab, self.labels, self.labels)
        self.origins = self.step = positions(*shape)  # each cell in the anchor; in the frame before
        self.tracker = tracker
        self.faces: list[Mark] = []
        self.text: list[Mark] = []
        self.suspected = self.saliency  # the chance of a face or text, which falls only slowly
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
            self.step = positions(*self.saliency.shape) + frame.flow
            self.origins = carry(self.origins, self.step)
            self.expected = carry(self.saliency, self.step)
            self.suspected = carry(self.suspected, self.step)
            # The first frames have no past to be averaged with.
            age = max(self.time - self.began, self.elapsed)
            share = blend(self.elapsed, _MOTION_TIME) / blend(age, _MOTION_TIME)
            now = leftover_motion(frame.flow, 1 - self.expected)
            self.motion = cv2.addWeighted(carry(self.motion, self.step), 1 - share, now, share, 0)
        if view and view.suspected is not None:
            self.suspected = np.maximum(view.suspected, self.suspected * _SUSPICION_KEPT)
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

    def drop_anchor(self, anchor: Anchor) -> None:
        """Makes this the frame that later ones are carried from."""
        self.anchor, self.origins = anchor, positions(*self.saliency.shape)
