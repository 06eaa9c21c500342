"""One frame's way through the analysis: prepare, measure, fuse, extract, track."""

import math
from itertools import count

import cv2
import numpy as np

from streamsal.analysis.measure import MeasuredFrame, Measurer
from streamsal.analysis.methods.learned import LearnedMethod
from streamsal.analysis.methods.method import Method
from streamsal.analysis.methods.published import PublishedMethod
from streamsal.analysis.prepare.frames import ArrayFrame, Choice, PreparedFrame, SourceFrame
from streamsal.analysis.prepare.guide import Guide
from streamsal.analysis.prepare.schedule import Scheduler
from streamsal.analysis.regions.people import divide
from streamsal.analysis.report import repeated, report
from streamsal.analysis.shot import Shot
from streamsal.analysis.tracking.detections import detections_in
from streamsal.analysis.tracking.speech import Lips
from streamsal.analysis.tracking.tracks import Tracker
from streamsal.config import Config
from streamsal.core.arrays import Raster
from streamsal.core.geometry import inside
from streamsal.core.images import checked
from streamsal.errors import UsageError
from streamsal.results import Result

_DEFAULT_STEP = 1 / 30  # seconds


class Detector:
    """Finds and follows the subjects of one video. Give it the frames in order.

    With `photo`, a frame gets the finer and slower look that suits a single image.
    """

    def __init__(self, config: Config | None = None, *, photo: bool = False) -> None:
        self.config = config = config or Config()
        grid_side = config.grid.photo_side if photo else config.grid.side
        self.guide = Guide(config.focus)
        self.measurer = Measurer(config, photo)
        self.shot: Shot | None = None
        self._scheduler = Scheduler(config.keyframes, grid_side, self.guide)
        kind = LearnedMethod if config.prior.enabled else PublishedMethod
        self._method: Method = kind(self.measurer)
        self._ids = count(1)
        self._last: Result | None = None

    def update(
        self, image: Raster, time: float | None = None, sound: Raster | None = None
    ) -> Result:
        """The result for the next frame: BGR, BGRA or grey; uint8, uint16, or floats in 0–1.

        `time` is in seconds; without it, frames are 1/30 s apart. `sound` holds the audio samples
        that go with the frame, as floats from −1 to 1. The result refers to `image`, so read its
        `mask` or `saliency` before drawing on the array or reusing it.
        """
        last = self._last
        if time is None:
            time = last.time + _DEFAULT_STEP if last else 0.0
        if not math.isfinite(time):
            raise UsageError(f"time must be a number of seconds, not {time}")
        loudness = None if sound is None or not np.size(sound) else float(np.std(sound))
        index = last.frame + 1 if last else 0
        return self.analyse(ArrayFrame(checked(image), index, float(time), loudness))

    def follow(self, x: float, y: float, result: Result | None = None) -> None:
        """Makes what is at this pixel of `result`, by default the latest, the main subject."""
        if not (result := result or self._last):
            raise UsageError("there is no frame to point at yet; use the setting focus.follow")
        if not (0 <= x < result.width and 0 <= y < result.height):
            size = f"{result.width}×{result.height}"
            raise UsageError(f"{x:g},{y:g} lies outside the frame, which is {size}")
        found = result.object_at(x, y)
        self.guide.choose(Choice(np.divide((x, y), result.size), found.id if found else None))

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
        shot, prepared = self._shot_of(frame), frame.prepared
        if not prepared.resting:
            shot.advance(frame, self.config.objects)
        self._method.fuse(frame, shot)
        for zone in prepared.ignored:
            inside(shot.saliency, zone)[:] = 0
        if prepared.resting:
            return self._repeat(prepared)
        self._method.extract(frame, shot)
        shot.tracker.update(detections_in(frame, shot), prepared.time, shot.looked)
        self._last = report(prepared, shot)
        return self._last

    def _repeat(self, frame: PreparedFrame) -> Result:
        assert self.shot and self._last
        self._last = repeated(self._last, frame, self.shot)
        return self._last

    def _shot_of(self, frame: MeasuredFrame) -> Shot:
        if self.shot is None or frame.prepared.new_shot:
            known = self.shot.tracker if self.shot and frame.prepared.reshaped else None
            tracker = known or Tracker(self.config.objects, self._ids)
            self.shot = Shot(frame, self._method.weights, tracker)
        return self.shot


def warm_up(config: Config) -> None:
    """Loads or compiles every kernel, so that a live source's first frames do not wait for it."""
    detector = Detector(config.with_values({"focus": {"ignore": [], "protect": [], "follow": []}}))
    for step in range(4):  # The last jumps, as at a cut.
        image = np.full((90, 160, 3), 200, np.uint8)
        cv2.circle(image, (40 + 80 * (step // 3) + step, 45), 25, (30, 30, 220), -1)
        detector.update(image).saliency_levels  # noqa: B018
    lips, box = Lips(), np.array([0, 0, 1.0, 1])
    for _ in range(2):  # These two run only on faces.
        lips.watch(image, box, 0 * box, 1, 1)
    faces, cells = np.array([[0.0, 0, 2, 2], [2, 0, 4, 2]]), np.ones((4, 4), np.int32)
    divide(cells > 0, faces, cells, np.zeros((3, 4, 4), np.float32))
