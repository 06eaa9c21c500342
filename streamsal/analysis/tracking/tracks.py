"""Identities: which detection is which object, and which object is the main subject."""

from collections.abc import Iterator

import numpy as np

from streamsal.analysis.tracking.detections import Detection
from streamsal.analysis.tracking.smoothing import SteadyBox
from streamsal.config import Objects
from streamsal.core.geometry import overlap
from streamsal.core.smoothing import blend

_STILL_WEIGHT = 0.35  # What a still object counts for, beside 1.35 for one that surely moves.
_MIN_COMPANION = 0.04  # of the strongest detection's area; anything smaller is clutter
_SAME_COLOUR = 25.0  # Lab distance
_MIN_AFFINITY = 0.15
_REACH = 0.6  # of its own size: how far an object may be from where it was expected
_WANDERING = 0.15  # and further, in frames for each second that it was hidden
_NEARNESS = 0.6  # what being near counts for, beside overlap
_HIDDEN_DISCOUNT = 0.8
_AREA_POWER, _SCORE_POWER = 0.7, 3
_SCORE_TIME, _STRENGTH_TIME, _COLOUR_TIME = 0.15, 0.2, 1.0  # seconds
_LOST_SHARE = 0.5
_SHRINKING = 0.5  # An object that keeps less of its area than this over a second is being hidden.


def strength(detection: Detection) -> float:
    """An object's claim to be the main subject."""
    return (
        detection.area**_AREA_POWER
        * detection.score**_SCORE_POWER
        * (_STILL_WEIGHT + detection.motion)
    )


class Track:
    def __init__(self, identity: int, detection: Detection, time: float) -> None:
        self.id = identity
        self.steady = SteadyBox(detection.box)
        self.last = self.at_keyframe = detection
        self.seen_at = time
        # Where, when and how fast it last went while in full view, before anything hid it.
        self._in_full = detection, time, np.zeros(4)
        self.score, self.strength, self.colour = (
            detection.score,
            strength(detection),
            detection.colour,
        )

    def observe(self, detection: Detection, time: float, was_visible: bool) -> None:
        elapsed = max(time - self.seen_at, 1e-3)
        if was_visible:
            self.steady.follow(detection.box, detection.step, elapsed)
        else:
            self.steady.box = detection.box
        self.score += blend(elapsed, _SCORE_TIME) * (detection.score - self.score)
        self.strength += blend(elapsed, _STRENGTH_TIME) * (strength(detection) - self.strength)
        self.colour = self.colour + blend(elapsed, _COLOUR_TIME) * (detection.colour - self.colour)
        self.last, self.seen_at = detection, time
        whole, then, _ = self._in_full
        if detection.area >= whole.area * _SHRINKING ** (time - then):
            self._in_full = detection, time, self.steady.velocity.copy()

    def affinity(self, detection: Detection, time: float) -> float:
        """How well a detection continues this track: by overlap, or by nearness and colour."""
        whole, then, velocity = self._in_full
        hidden = time - then
        expected = whole.box + velocity * hidden
        shared = max(overlap(expected, detection.box), overlap(self.last.box, detection.box))
        apart = (expected - detection.box).reshape(2, 2).mean(axis=0)
        reach = (expected[2:] - expected[:2]) * _REACH + _WANDERING * hidden
        near = np.exp(-np.sum(np.square(apart / reach)))
        alike = np.exp(-np.sum(np.square(self.colour - detection.colour)) / _SAME_COLOUR**2)
        return float(shared * (0.5 + 0.5 * alike) + _NEARNESS * near * alike)


class Tracker:
    def __init__(self, settings: Objects, ids: Iterator[int]) -> None:
        self._settings, self._ids = settings, ids
        self._tracks: list[Track] = []
        self.visible: list[Track] = []  # main subject first

    def hold(self, time: float) -> None:
        """Lets time pass over a frame that did not change."""
        for track in self.visible:
            track.seen_at = time

    def is_lost(self, detections: list[Detection]) -> bool:
        """Whether most of the main subject has slipped away since the last keyframe."""
        areas = {detection.label: detection.area for detection in detections}
        return any(
            areas.get(main.at_keyframe.label, 0) < _LOST_SHARE * main.at_keyframe.area
            for main in self.visible[:1]
        )

    def follow(self, detections: list[Detection], time: float) -> None:
        """Between keyframes, labels are those of the last keyframe."""
        by_label = {detection.label: detection for detection in detections}
        pairs = [(track, by_label.get(track.at_keyframe.label)) for track in self.visible]
        self._show([(track, found) for track, found in pairs if found], time)

    def match(self, detections: list[Detection], time: float) -> None:
        """On a keyframe, gives detections to the tracks that they continue, or to new ones."""
        settings = self._settings
        self._tracks = [
            track
            for track in self._tracks
            if track in self.visible or time - track.seen_at <= settings.memory
        ]
        unclaimed = {
            found.label: found for found in detections if found.area >= settings.min_area / 2
        }
        options = [
            (
                track.affinity(found, time) * (1 if track in self.visible else _HIDDEN_DISCOUNT),
                track,
                found,
            )
            for track in self._tracks
            for found in unclaimed.values()
        ]
        pairs: dict[Track, Detection] = {}
        for affinity, track, found in sorted(options, key=lambda option: -option[0]):
            if affinity >= _MIN_AFFINITY and track not in pairs and found.label in unclaimed:
                pairs[track] = unclaimed.pop(found.label)
        strongest = max(detections, key=strength, default=None)
        min_area = max(settings.min_area, _MIN_COMPANION * strongest.area if strongest else 0)
        for found in sorted(unclaimed.values(), key=strength, reverse=True):
            if found.score >= settings.min_score and found.area >= min_area:
                weaker = [t for t in pairs if t.strength * settings.switch_ratio < strength(found)]
                if len(pairs) - len(weaker) < settings.max_count:
                    self._tracks.append(Track(next(self._ids), found, time))
                    pairs[self._tracks[-1]] = found
        for track, found in pairs.items():
            track.at_keyframe = found
        self._show(list(pairs.items()), time)

    def _show(self, pairs: list[tuple[Track, Detection]], time: float) -> None:
        for track, found in pairs:
            track.observe(found, time, track in self.visible)
        main = self.visible[0] if self.visible else None
        ranked = sorted(
            (track for track, _ in pairs),
            key=lambda track: (
                -track.strength * (self._settings.switch_ratio if track is main else 1)
            ),
        )
        self.visible = ranked[: self._settings.max_count]
