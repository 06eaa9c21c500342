"""One object through time."""

import math
from dataclasses import dataclass

import numpy as np

from streamsal.analysis.tracking.smoothing import SteadyBox
from streamsal.core.arrays import Floats, FractionalBox
from streamsal.core.geometry import overlap
from streamsal.core.smoothing import blend

_STILL_WEIGHT = 0.35  # What a still object counts for, beside 1.35 for one that surely moves.
_FACE_WEIGHT = 2.0
_GRAPHIC_WEIGHT = 0.01
_AREA_POWER, _SCORE_POWER = 0.7, 3
_SAME_COLOUR = 25.0  # Lab distance
_REACH = 0.6  # of its own size: how far an object may be from where it was expected
_WANDERING = 0.15  # and further, in frames for each second that it was hidden
_NEARNESS = 0.6  # what being near counts for, beside overlap
_SAME_HEAD = 0.5  # and what the overlap of their faces does
_SCORE_TIME, _STRENGTH_TIME, _COLOUR_TIME, _MOTION_TIME = 0.15, 0.2, 1.0, 0.05  # seconds
_SHRINKING = 0.5  # An object that keeps less of its area than this over a second is being hidden.
_MOVING = 0.2  # mean leftover motion
_DEAD_ZONE = 0.012  # of the frame


@dataclass(frozen=True)
class Detection:
    """What one frame's maps say of an object. Boxes are in fractions of the active area."""

    label: int
    box: FractionalBox
    step: FractionalBox  # how far each edge moved since the last frame, by the flow
    area: float  # share of the active area
    score: float  # mean saliency
    motion: float  # mean leftover motion
    colour: Floats  # mean Lab
    face: FractionalBox | None = None
    graphic: bool = False  # mostly text, and fixed to the frame
    sought: bool = False  # at the point that the user chose


def strength(found: Detection) -> float:
    """An object's claim to be the main subject."""
    kind = _GRAPHIC_WEIGHT if found.graphic else 1 if found.face is None else _FACE_WEIGHT
    evidence = found.area**_AREA_POWER * found.score**_SCORE_POWER
    return kind * evidence * (_STILL_WEIGHT + found.motion)


class Track:
    def __init__(self, identity: int, found: Detection, time: float) -> None:
        self.id, self.last = identity, found
        self.steady = SteadyBox(found.box, _DEAD_ZONE)
        self.seen_at = self.moved_at = self.faced_at = time
        self.head = found.face
        self.score, self.strength, self.colour = found.score, strength(found), found.colour
        self.motion = found.motion
        # Where, when and how fast it last went while in full view, before anything hid it.
        self._in_full = found, time, np.zeros(4)

    def observe(self, found: Detection, time: float, was_visible: bool) -> None:
        elapsed = max(time - self.seen_at, 1e-3)
        if was_visible:
            self.steady.follow(found.box, found.step, elapsed)
        else:
            self.steady.box = found.box
        self.score += blend(elapsed, _SCORE_TIME) * (found.score - self.score)
        self.strength += blend(elapsed, _STRENGTH_TIME) * (strength(found) - self.strength)
        self.colour = self.colour + blend(elapsed, _COLOUR_TIME) * (found.colour - self.colour)
        self.motion += blend(elapsed, _MOTION_TIME) * (found.motion - self.motion)
        if self.motion > _MOVING:
            self.moved_at = time
        if found.face is not None:
            self.head, self.faced_at = found.face, time
        elif self.head is not None:
            self.head = self.head + found.step if was_visible else None
        self.last, self.seen_at = found, time
        whole, then, _ = self._in_full
        if found.area >= whole.area * _SHRINKING ** (time - then):
            self._in_full = found, time, self.steady.velocity.copy()

    def affinity(self, found: Detection, time: float) -> float:
        """How well a detection continues this track: by overlap, or by nearness and colour."""
        whole, then, velocity = self._in_full
        hidden = time - then
        expected, last, box = (
            each.tolist() for each in (whole.box + velocity * hidden, self.last.box, found.box)
        )
        shared = max(overlap(expected, box), overlap(last, box))
        wide, tall = (
            (expected[n + 2] - expected[n]) * _REACH + _WANDERING * hidden for n in (0, 1)
        )
        # It has gone on as it went, or has stopped where it was last seen.
        apart = min(
            math.hypot(
                (at[0] + at[2] - box[0] - box[2]) / wide, (at[1] + at[3] - box[1] - box[3]) / tall
            )
            / 2
            for at in (expected, last)
        )
        near = math.exp(-(apart**2))
        alike = math.exp(
            -((math.dist(self.colour.tolist(), found.colour.tolist()) / _SAME_COLOUR) ** 2)
        )
        heads = 0 if self.head is None or found.face is None else overlap(self.head, found.face)
        return shared * (0.5 + 0.5 * alike) + (_NEARNESS * near + _SAME_HEAD * heads) * alike
