"""Identities: which detection is which object, and which object is the main subject."""

import logging
from collections.abc import Iterator

import numpy as np

from streamsal.analysis.tracking.track import Detection, Track, strength
from streamsal.config import Objects
from streamsal.core.arrays import FractionalBox
from streamsal.core.geometry import covered

_MIN_COMPANION = 0.04  # of the strongest detection's area; anything smaller is clutter
_MIN_AFFINITY = 0.15
_HIDDEN_DISCOUNT = 0.8
_ABSORBED = 0.7  # of a hidden object's box, inside a visible one's
_LONGEST_MEETING = 4  # times `objects.memory`
_PURSUED, _PURSUED_LEAD = 0.8, 2  # mean leftover motion; times `objects.switch_ratio`
_TURNED_AWAY = 2.0  # seconds for which a head without a face still marks a person
_JUST_GONE = 0.7  # seconds
_SEARCH = 1.0  # seconds spent looking for an object at a chosen point
_SEARCH_REACH = np.array([-0.1, -0.15, 0.1, 0.15])
_POINT = np.array([-0.01, -0.01, 0.01, 0.01])


class Tracker:
    """Boxes are in fractions of the active area."""

    def __init__(self, settings: Objects, ids: Iterator[int]) -> None:
        self._settings, self._ids = settings, ids
        self._tracks: list[Track] = []
        self._sought: tuple[FractionalBox, float] | None = None  # a chosen point, and since when
        self.visible: list[Track] = []  # main subject first
        self.chosen: Track | None = None  # by the user

    @property
    def sought_point(self) -> FractionalBox | None:
        return self._sought[0] + _POINT if self._sought else None

    def choose(self, point: FractionalBox, identity: int | None, time: float) -> None:
        """Follows the object of this id, or else what the next keyframe finds at `point`."""
        self.chosen = next((track for track in self._tracks if track.id == identity), None)
        self._sought = None if self.chosen else (point, time)

    def chosen_box(self) -> FractionalBox | None:
        if self._sought:
            return self._sought[0] + _SEARCH_REACH
        return self.chosen.last.box if self.chosen in self.visible else None

    def turned_heads(self, time: float) -> list[FractionalBox]:
        """Where the faces were of people who lately showed one, moved along with them."""
        heads = (track.head for track in self.visible if time - track.faced_at < _TURNED_AWAY)
        return [head for head in heads if head is not None]

    def has_lost(self, time: float) -> bool:
        """Whether the last object in view has only just gone."""
        return not self.visible and any(time - t.seen_at < _JUST_GONE for t in self._tracks)

    def update(self, detections: list[Detection], time: float, regrown: bool) -> None:
        if regrown:
            pairs = self._match(detections, time)
        else:  # Labels are still those that were last matched.
            by_label = {found.label: found for found in detections}
            pairs = {t: by_label[t.last.label] for t in self.visible if t.last.label in by_label}
        for track, found in pairs.items():
            track.observe(found, time, track in self.visible)
        for track in self.visible:
            track.seen_at = time  # One that vanishes now was there in any frames that were skipped.
        main = self.visible[0] if self.visible else None

        def rank(track: Track) -> tuple[bool, bool, float]:
            lead = self._settings.switch_ratio if track is main else 1
            if track is main and track.motion > _PURSUED:  # Scenery that passes is no rival.
                lead *= _PURSUED_LEAD
            return track is not self.chosen, track.last.graphic, -track.strength * lead

        self.visible = sorted(pairs, key=rank)[: self._settings.max_count]

    def _match(self, detections: list[Detection], time: float) -> dict[Track, Detection]:
        """Gives detections to the tracks that they continue, or to new ones."""
        settings = self._settings
        self._tracks = [track for track in self._tracks if self._is_remembered(track, time)]
        unclaimed = {d.label: d for d in detections if d.area >= settings.min_area / 2}
        options = [
            (track.affinity(d, time) * (1 if track in self.visible else _HIDDEN_DISCOUNT), track, d)
            for track in self._tracks
            for d in unclaimed.values()
        ]
        pairs: dict[Track, Detection] = {}
        for affinity, track, found in sorted(options, key=lambda option: -option[0]):
            if affinity >= _MIN_AFFINITY and track not in pairs and found.label in unclaimed:
                pairs[track] = unclaimed.pop(found.label)
        strongest = max((d for d in detections if not d.graphic), key=strength, default=None)
        min_area = max(settings.min_area, _MIN_COMPANION * strongest.area if strongest else 0)
        for found in sorted(unclaimed.values(), key=strength, reverse=True):
            evident = found.score >= settings.min_score and found.area >= min_area
            rivals = sum(t.strength * settings.switch_ratio >= strength(found) for t in pairs)
            if found.sought or (
                (evident or found.face is not None) and rivals < settings.max_count
            ):
                self._tracks.append(Track(next(self._ids), found, time))
                pairs[self._tracks[-1]] = found
        self._end_search(pairs, time)
        return pairs

    def _is_remembered(self, track: Track, time: float) -> bool:
        """One that has joined another, as two people do who meet, is not gone."""
        hidden, memory = time - track.seen_at, self._settings.memory
        joined = any(covered(track.last.box, other.last.box) > _ABSORBED for other in self.visible)
        return track in self.visible or hidden <= memory * (_LONGEST_MEETING if joined else 1)

    def _end_search(self, pairs: dict[Track, Detection], time: float) -> None:
        if self._sought:
            self.chosen = next((track for track, found in pairs.items() if found.sought), None)
            if self.chosen or time - self._sought[1] > _SEARCH:
                self._sought = None
                if not self.chosen:
                    logging.getLogger(__name__).warning("Found nothing to follow at that point.")
