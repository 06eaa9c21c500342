"""One frame's way through the analysis: prepare, measure, fuse, extract, track."""

import math
from dataclasses import replace
from itertools import count

import cv2
import numpy as np

from streamsal.analysis.measure import MeasuredFrame, Measurer
from streamsal.analysis.methods.learned import LearnedMethod
from streamsal.analysis.methods.method import Method
from streamsal.analysis.methods.published import PublishedMethod
from streamsal.analysis.prepare.frames import ArrayFrame, PreparedFrame, SourceFrame
from streamsal.analysis.prepare.schedule import Scheduler
from streamsal.analysis.shot import Shot
from streamsal.analysis.tracking.detections import Detection, detections_in
from streamsal.analysis.tracking.tracks import Tracker
from streamsal.config import Config
from streamsal.core.arrays import (
    Raster,
)
from streamsal.core.geometry import to_pixels
from streamsal.core.images import checked
from streamsal.errors import UsageError
from streamsal.results import Maps, Result, SalientObject

_DEFAULT_STEP = 1 / 30  # seconds


class Detector:
    """Finds and follows the subjects of one video. Give it the frames in order.

    With `photo`, a frame gets the finer and slower look that suits a single image.
    """

    def __init__(self, config: Config | None = None, *, photo: bool = False) -> None:
        self.config = config = config or Config()
        grid_side = config.grid.photo_side if photo else config.grid.side
        self.measurer = Measurer(config, photo)
        self._scheduler = Scheduler(config.keyframes, grid_side)
        self.shot: Shot | None = None
        kind = LearnedMethod if config.prior.enabled else PublishedMethod
        self._method: Method = kind(self.measurer)
        self._ids = count(1)
        self._last: Result | None = None

    def update(self, image: Raster, time: float | None = None) -> Result:
        """The result for the next frame: BGR, BGRA or grey; uint8, uint16, or floats in 0–1.

        `time` is in seconds; without it, frames are 1/30 s apart. The result refers to `image`,
        so read its `mask` or `saliency` before drawing on the array or reusing it.
        """
        last = self._last
        if time is None:
            time = last.time + _DEFAULT_STEP if last else 0.0
        if not math.isfinite(time):
            raise UsageError(f"time must be a number of seconds, not {time}")
        return self.analyse(ArrayFrame(checked(image), last.frame + 1 if last else 0, float(time)))

    def analyse(self, frame: SourceFrame) -> Result:
        """The pipeline runs these three steps on its reader, its workers and its ordered stage."""
        return self.conclude(self.measure(self.prepare(frame)))

    def prepare(self, frame: SourceFrame) -> PreparedFrame:
        return self._scheduler.prepare(frame)

    def measure(self, frame: PreparedFrame) -> MeasuredFrame | PreparedFrame:
        """Any thread may call this, for any frame. An unchanged one comes back as it is."""
        return frame if frame.unchanged else self.measurer.measure(frame)

    def conclude(self, frame: MeasuredFrame | PreparedFrame) -> Result:
        """The steps that need the frames before: fuse, extract and track."""
        if isinstance(frame, PreparedFrame):
            return self._repeat(frame)
        shot, time = self._shot_of(frame), frame.prepared.time
        self._method.follow(frame, shot)
        detections = self._detect(frame, shot)
        if not frame.keyframe and (
            shot.tracker.is_lost(detections) or self._method.senses_newcomer(shot)
        ):
            self.measurer.make_keyframe(frame)
            detections = self._detect(frame, shot)
        (shot.tracker.match if frame.keyframe else shot.tracker.follow)(detections, time)
        return self._report(frame.prepared, shot, self._maps(frame, shot), bool(frame.keyframe))

    def _shot_of(self, frame: MeasuredFrame) -> Shot:
        if self.shot and not frame.prepared.new_shot:
            self.shot.advance(frame)
        elif self.shot and frame.prepared.reshaped:
            self.shot = Shot(frame, self._method.weights, self.shot.tracker)
        else:
            self.shot = Shot(frame, self._method.weights, Tracker(self.config.objects, self._ids))
        return self.shot

    def _detect(self, frame: MeasuredFrame, shot: Shot) -> list[Detection]:
        self._method.fuse(frame, shot)
        self._method.extract(frame, shot)
        active = frame.prepared.active
        return detections_in(shot.labels, shot.saliency, shot.motion, frame.flow, frame.lab, active)

    def _repeat(self, frame: PreparedFrame) -> Result:
        assert self.shot and self._last
        self.shot.tracker.hold(frame.time)
        maps = replace(self._last.maps, thumbnail=frame.thumbnail)
        return self._report(frame, self.shot, maps, keyframe=False)

    def _maps(self, frame: MeasuredFrame, shot: Shot) -> Maps:
        ids = np.zeros(shot.labels.max() + 1, np.int32)
        for track in shot.tracker.visible:
            ids[track.last.label] = track.id
        owners, prepared = ids.take(shot.labels), frame.prepared
        shot.owned_at = np.where(owners, shot.time, shot.owned_at)
        return Maps(
            prepared.active,
            prepared.thumbnail,
            shot.saliency,
            owners,
            shot.owned_at,
            shot.regions(),
        )

    def _report(self, frame: PreparedFrame, shot: Shot, maps: Maps, keyframe: bool) -> Result:
        objects = tuple(
            SalientObject(track.id, to_pixels(track.steady.box, frame.size), track.score)
            for track in shot.tracker.visible
        )
        self._last = Result(
            frame.index,
            frame.time,
            *frame.size,
            keyframe,
            frame.cut,
            objects,
            maps,
            frame.load_image,
        )
        return self._last


def warm_up(config: Config) -> None:
    """Loads or compiles every kernel, so that a live source's first frames do not wait for it."""
    detector = Detector(config)
    for step in range(4):
        image = np.full((90, 160, 3), 200, np.uint8)
        cv2.circle(image, (40 + 80 * (step // 3) + step, 45), 25, (30, 30, 220), -1)
        detector.update(image).saliency_levels  # noqa: B018
