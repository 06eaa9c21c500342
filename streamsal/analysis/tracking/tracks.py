"""Identities: which sighting is which object, and which object is the main subject."""

from itertools import count

import numpy as np

from streamsal.analysis.tracking.sightings import Sighting
from streamsal.analysis.tracking.smoothing import SteadyBox, blend
from streamsal.config import Objects
from streamsal.core.geometry import overlap

_STILL_WEIGHT = 0.35  # What a still object counts for, beside 1.35 for one that surely moves.
_MIN_COMPANION = 0.04  # of the strongest sighting's area; anything smaller is clutter
_SAME_COLOUR = 25.0  # Lab distance
_MIN_AFFINITY = 0.15
_LOST_SHARE = 0.5
_SHRINKING = 0.5  # An object that keeps less of its area than this over a second is being hidden.


def strength(sighting: Sighting) -> float:
    """An object's claim to be the main subject."""
    return sighting.area**0.7 * sighting.score**3 * (_STILL_WEIGHT + sighting.motion)


class Track:
    def __init__(self, identity: int, sighting: Sighting, time: float) -> None:
        self.id = identity
        self.steady = SteadyBox(sighting.box)
        self.last = self.at_keyframe = sighting
        self.seen_at = time
        # Where, when and how fast it last went while in full view, before anything hid it.
        self._in_full = sighting, time, np.zeros(4)
        self.score, self.strength, self.colour = sighting.score, strength(sighting), sighting.colour

    def observe(self, sighting: Sighting, time: float, was_visible: bool) -> None:
        elapsed = max(time - self.seen_at, 1e-3)
        if was_visible:
            self.steady.follow(sighting.box, sighting.step, elapsed)
        else:
            self.steady.box = sighting.box
        self.score += blend(elapsed, 0.15) * (sighting.score - self.score)
        self.strength += blend(elapsed, 0.2) * (strength(sighting) - self.strength)
        self.colour = self.colour + blend(elapsed, 1.0) * (sighting.colour - self.colour)
        self.last, self.seen_at = sighting, time
        whole, then, _ = self._in_full
        if sighting.area >= whole.area * _SHRINKING ** (time - then):
            self._in_full = sighting, time, self.steady.velocity.copy()

    def affinity(self, sighting: Sighting, time: float) -> float:
        """How well a sighting continues this track: by overlap, or by nearness and colour."""
        whole, then, velocity = self._in_full
        hidden = time - then
        expected = whole.box + velocity * hidden
        shared = max(overlap(expected, sighting.box), overlap(self.last.box, sighting.box))
        apart = (expected - sighting.box).reshape(2, 2).mean(axis=0)
        reach = (expected[2:] - expected[:2]) * 0.6 + 0.15 * hidden
        near = np.exp(-np.sum(np.square(apart / reach)))
        alike = np.exp(-np.sum(np.square(self.colour - sighting.colour)) / _SAME_COLOUR**2)
        return float(shared * (0.5 + 0.5 * alike) + 0.6 * near * alike)


class Tracker:
    def __init__(self, settings: Objects) -> None:
        self._settings = settings
        self._ids = count(1)
        self._tracks: list[Track] = []
        self.visible: list[Track] = []  # main subject first

    def reset(self) -> None:
        self._tracks, self.visible = [], []

    def hold(self, time: float) -> None:
        """Lets time pass over a frame that did not change."""
        for track in self.visible:
            track.seen_at = time

    def is_lost(self, sightings: list[Sighting]) -> bool:
        """Whether most of the main subject has slipped away since the last keyframe."""
        areas = {sighting.label: sighting.area for sighting in sightings}
        return any(
            areas.get(main.at_keyframe.label, 0) < _LOST_SHARE * main.at_keyframe.area
            for main in self.visible[:1]
        )

    def follow(self, sightings: list[Sighting], time: float) -> None:
        """Between keyframes, labels are those of the last keyframe."""
        by_label = {sighting.label: sighting for sighting in sightings}
        pairs = [(track, by_label.get(track.at_keyframe.label)) for track in self.visible]
        self._show([(track, seen) for track, seen in pairs if seen], time)

    def match(self, sightings: list[Sighting], time: float) -> None:
        """On a keyframe, gives sightings to the tracks that they continue, or to new ones."""
        settings = self._settings
        self._tracks = [
            track
            for track in self._tracks
            if track in self.visible or time - track.seen_at <= settings.memory
        ]
        unclaimed = {seen.label: seen for seen in sightings if seen.area >= settings.min_area / 2}
        options = [
            (track.affinity(seen, time) * (1 if track in self.visible else 0.8), track, seen)
            for track in self._tracks
            for seen in unclaimed.values()
        ]
        pairs: dict[Track, Sighting] = {}
        for affinity, track, seen in sorted(options, key=lambda option: -option[0]):
            if affinity >= _MIN_AFFINITY and track not in pairs and seen.label in unclaimed:
                pairs[track] = unclaimed.pop(seen.label)
        strongest = max(sightings, key=strength, default=None)
        min_area = max(settings.min_area, _MIN_COMPANION * strongest.area if strongest else 0)
        for seen in sorted(unclaimed.values(), key=strength, reverse=True):
            if seen.score >= settings.min_score and seen.area >= min_area:
                weaker = [t for t in pairs if t.strength * settings.switch_ratio < strength(seen)]
                if len(pairs) - len(weaker) < settings.max_count:
                    self._tracks.append(Track(next(self._ids), seen, time))
                    pairs[self._tracks[-1]] = seen
        for track, seen in pairs.items():
            track.at_keyframe = seen
        self._show(list(pairs.items()), time)

    def _show(self, pairs: list[tuple[Track, Sighting]], time: float) -> None:
        for track, seen in pairs:
            track.observe(seen, time, track in self.visible)
        main = self.visible[0] if self.visible else None
        ranked = sorted(
            (track for track, _ in pairs),
            key=lambda track: (
                -track.strength * (self._settings.switch_ratio if track is main else 1)
            ),
        )
        self.visible = ranked[: self._settings.max_count]
