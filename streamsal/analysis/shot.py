"""All that lasts through a shot. Each cut starts a new one, so nothing leaks across."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from streamsal.analysis.flow.anchor import Anchor
from streamsal.analysis.flow.warp import carry, positions
from streamsal.analysis.measure import MeasuredFrame
from streamsal.analysis.tracking.tracks import Tracker
from streamsal.core.arrays import (
    Floats,
    Labels,
    Map,
)

_SHORTEST_STEP = 1e-3  # seconds


class CueMaps:
    """The latest map of each cue, by name. They share one array, so that one product sums them."""

    def __init__(self, weights: Mapping[str, float], shape: tuple[int, ...]) -> None:
        self.rows = {name: row for row, name in enumerate(weights)}
        self.weights = np.array(list(weights.values()), np.float32)
        self.stack = np.zeros((len(weights), *shape), np.float32)

    def __getitem__(self, name: str) -> Map:
        return self.stack[self.rows[name]]

    def __setitem__(self, name: str, values: Map | float) -> None:
        self.stack[self.rows[name]] = values

    def odds(self, count: int) -> Map:
        """The weighted sum of the first `count`, in log-odds."""
        return np.einsum("c,chw->hw", self.weights[:count], self.stack[:count])


class Shot:
    """Maps are on the grid and describe the latest frame, unless they say otherwise."""

    def __init__(
        self, first: MeasuredFrame, weights: Mapping[str, float], tracker: Tracker
    ) -> None:
        shape = first.contrast.shape
        self.time = self.looked_at = first.prepared.time
        self.elapsed = _SHORTEST_STEP  # seconds since the frame before
        self.looked = False  # whether the network saw this frame
        self.tracker = tracker
        self.cues = CueMaps(weights, shape)
        self.saliency: Map = np.zeros(shape, np.float32)  # 0 to 1
        self.expected = self.saliency  # the last frame's saliency, moved by the flow
        self.motion = self.saliency  # 0 to 1: how surely a cell moves on its own
        self.motion_weight = 0.0  # of the running mean behind `motion`; 0 with no past
        self.stray_motion = 0.0  # the share that moved outside any subject on the last keyframe
        self.labels: Labels = np.zeros(shape, np.int32)  # objects, as the keyframe numbered them
        # Maps are read straight from the anchor, as warping them frame by frame blurs them.
        self.anchor = Anchor(first.lab, self.labels, self.labels)
        self.origins = self.step = positions(*shape)  # each cell in the anchor; in the frame before
        self.drift = 0.0  # Lab units by which carrying misses along outlines
        self.owned_at: Floats = np.full(shape, -np.inf)  # when a cell was last part of an object
        # For each region of the last keyframe: Liang's two features together, and all of Eq. 7.
        self.region_features: Floats = np.zeros(0)
        self.region_saliency: Floats = np.zeros(0)

    def advance(self, frame: MeasuredFrame) -> None:
        time = frame.prepared.time
        self.elapsed, self.time = max(time - self.time, _SHORTEST_STEP), time
        self.step = positions(*self.saliency.shape) + frame.flow
        self.origins = carry(self.origins, self.step)
        self.expected = carry(self.saliency, self.step)

    def regions(self) -> Callable[[], Labels]:
        """The last keyframe's regions in this frame, worked out only if called."""
        return partial(carry, self.anchor.regions, self.origins)

    def drop_anchor(self, anchor: Anchor) -> None:
        """Makes this the frame that later ones are carried from."""
        self.anchor, self.origins = anchor, positions(*self.saliency.shape)
