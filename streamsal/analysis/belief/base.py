"""What both kinds of belief share: the last keyframe, carried along the flow."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial

import numpy as np

from streamsal.analysis.observation import Observation, Observer, Survey
from streamsal.analysis.regions.graph import RegionGraph
from streamsal.analysis.tracking.flow import carry, positions
from streamsal.config import Config
from streamsal.core.geometry import Array


class Belief(ABC):
    """For each frame, `advance` and then `refresh`, or `track`, or on a loss both."""

    saliency: Array  # 0 to 1
    labels: Array  # each object's number on the last keyframe, or 0
    motion: Array  # 0 to 1

    def __init__(self, config: Config, observer: Observer, photo: bool) -> None:
        self._config, self._observer, self._photo = config, observer, photo
        self._time = self._elapsed = 0.0

    def advance(self, seen: Observation) -> None:
        self._elapsed, self._time = max(seen.plan.time - self._time, 1e-3), seen.plan.time
        if seen.plan.previous_grey is None:
            self.motion = np.zeros_like(seen.contrast)
        else:
            self._step = positions(*seen.contrast.shape) + seen.flow
            # Maps are read straight from the anchor, as warping them frame by frame blurs them.
            self._origins: Array = carry(self._origins, self._step)

    def refresh(self, seen: Observation, survey: Survey) -> None:
        graph, collections = self._grow_objects(seen, survey)
        numbers = np.zeros(graph.count, np.int32)
        for number, members in enumerate(collections, 1):
            numbers[members] = number
        self.labels = graph.paint(numbers)
        self._drop_anchor(seen, survey.graph.labels)

    def senses_newcomer(self) -> bool:
        """Whether something that the last keyframe did not find calls for another."""
        return False

    def regions(self) -> Callable[[], Array]:
        return partial(carry, self._regions, self._origins)

    def _drop_anchor(self, seen: Observation, regions: Array) -> None:
        """Makes this the frame that later ones are carried from."""
        self._anchored_labels, self._regions = self.labels, regions
        self._origins = positions(*seen.contrast.shape)

    @abstractmethod
    def track(self, seen: Observation) -> None:
        """Sets `saliency` and `labels` between keyframes."""

    @abstractmethod
    def _grow_objects(self, seen: Observation, survey: Survey) -> tuple[RegionGraph, list[Array]]:
        """Sets `saliency` on a keyframe, and returns regions with the collections grown there."""
