"""Composes saliency, regions and tracking. No threads and no I/O."""

import math
from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from streamsal.analysis.belief.learned import LearnedBelief
from streamsal.analysis.belief.published import PublishedBelief
from streamsal.analysis.observation import Observation, Observer
from streamsal.analysis.tracking.keyframes import Plan, Scheduler
from streamsal.analysis.tracking.sightings import Sighting, sight
from streamsal.analysis.tracking.tracks import Tracker
from streamsal.config import Config
from streamsal.core.geometry import Array, Size, size_of, to_pixels, working_size
from streamsal.core.images import as_bgr, checked, shrink
from streamsal.errors import UsageError
from streamsal.results import Maps, Result, SalientObject

_DEFAULT_STEP = 1 / 30
_SURE_SCORE = 0.85  # Below this, the background keeps part of its protection.


class Detector:
    """Finds and follows the subjects of one video. Give it the frames in order.

    `update` is `plan`, `observer.observe` and `conclude` in a row. The pipeline calls the same
    three from its reader, its workers and its ordered stage. With `photo`, a frame gets the
    finer and slower look that suits a single picture.
    """

    def __init__(self, config: Config | None = None, *, photo: bool = False) -> None:
        self.config = config = config or Config()
        self.grid_side = config.grid.photo_side if photo else config.grid.side
        self.observer = Observer(config, photo)
        kind = LearnedBelief if config.prior.enabled else PublishedBelief
        self.belief = kind(config, self.observer, photo)
        self.plan = Scheduler(config.keyframes).plan
        self._tracker = Tracker(config.objects)
        self._last: Result | None = None

    def update(self, image: Array, time: float | None = None) -> Result:
        """The result for the next frame: BGR, BGRA or grey; uint8, uint16, or floats in 0–1.

        `time` is in seconds; without it, frames are 1/30 s apart. The result refers to `image`,
        so read its `mask` or `saliency` before drawing on the array or reusing it.
        """
        size, last = size_of(image := checked(image)), self._last
        if time is None:
            time = last.time + _DEFAULT_STEP if last else 0.0
        if not math.isfinite(time):
            raise UsageError(f"time must be a number of seconds, not {time}")
        picture = shrink(as_bgr(image), working_size(size, self.grid_side))
        plan = self.plan(picture, float(time))
        index = last.frame + 1 if last else 0
        return self.conclude(plan, self.observer.observe(plan), index, size, lambda: as_bgr(image))

    def conclude(
        self,
        plan: Plan,
        seen: Observation | None,
        index: int,
        size: Size,
        load_image: Callable[[], Array],
    ) -> Result:
        if seen is None:
            assert self._last is not None
            self._tracker.hold(plan.time)
            keyframe, maps = False, replace(self._last.maps, colours=plan.colours)
        else:
            keyframe = self._locate(seen)
            maps = self._maps(plan)
        objects = tuple(
            SalientObject(track.id, to_pixels(track.steady.box, size), track.score)
            for track in self._tracker.visible
        )
        self._last = Result(index, plan.time, *size, keyframe, plan.cut, objects, maps, load_image)
        return self._last

    def _locate(self, seen: Observation) -> bool:
        """Brings the belief and the tracks up to this frame; True if that took a keyframe."""
        belief, tracker, plan = self.belief, self._tracker, seen.plan
        if plan.cut or (self._last and plan.time < self._last.time):
            tracker.reset()
        belief.advance(seen)
        if seen.survey is None:
            belief.track(seen)
            sightings = self._sightings(seen)
            if not (tracker.is_lost(sightings) or belief.senses_newcomer()):
                tracker.follow(sightings, plan.time)
                return False
        belief.refresh(seen, seen.survey or self.observer.survey(seen))
        tracker.match(self._sightings(seen), plan.time)
        return True

    def _sightings(self, seen: Observation) -> list[Sighting]:
        belief = self.belief
        return sight(
            belief.labels, belief.saliency, belief.motion, seen.flow, seen.lab, seen.plan.scene
        )

    def _maps(self, plan: Plan) -> Maps:
        belief = self.belief
        ids = np.zeros(belief.labels.max() + 1, np.int32)
        for track in self._tracker.visible:
            ids[track.last.label] = track.id
        owners = ids.take(belief.labels)
        protection = self._protection(plan, owners)
        return Maps(plan.scene, plan.colours, belief.saliency, owners, protection, belief.regions())

    def _protection(self, plan: Plan, owners: Array) -> Array:
        """Comes at once and goes slowly, so that an encoder's quality does not pump."""
        score = max((track.score for track in self._tracker.visible), default=0)
        doubt = min(max((_SURE_SCORE - score) / (_SURE_SCORE - 0.5), 0), 1)
        suspected = np.clip(self.belief.saliency * 2.5 - 0.25, doubt, 1)
        protection = np.maximum(suspected, owners > 0)
        if self._last and plan.previous_grey is not None and (release := self.config.roi.release):
            faded = self._last.maps.protection - (plan.time - self._last.time) / release
            protection = cv2.max(protection, faded)
        return protection


def warm_up(config: Config) -> None:
    """Loads or compiles every kernel, so that a live source's first frames do not wait for it."""
    detector = Detector(config)
    for step in range(4):
        image = np.full((90, 160, 3), 200, np.uint8)
        cv2.circle(image, (40 + 80 * (step // 3) + step, 45), 25, (30, 30, 220), -1)
        detector.update(image).saliency_levels  # noqa: B018
