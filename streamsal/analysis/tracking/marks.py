"""Faces and lines of text, followed from one keyframe to the next.

A box needs a high score to appear and only a low one to stay, so that it does not flicker.
"""

import cv2
import numpy as np

from streamsal.analysis.measure import MeasuredFrame
from streamsal.analysis.network.heads import ScoredBox
from streamsal.analysis.tracking.smoothing import SteadyBox
from streamsal.analysis.tracking.speech import Lips
from streamsal.core.arrays import FractionalBox, GreyImage
from streamsal.core.geometry import covered, inside, overlap, size_of, to_pixels

# Shares of the frame by which an edge may be off before it moves.
FACE_DEAD_ZONE, TEXT_DEAD_ZONE = 0.006, 0.012
_SAME_BOX = 0.2  # IoU
_TRUST = 0.7  # in a new keyframe's box, against the one that the flow brought
_SCORE_GAIN = 0.4
_STAYING = 0.8  # of the score that a new box needs
_SLOWEST = 0.05  # cells a frame; less is noise
_GRACE = 0.65  # seconds for which a box that a keyframe missed is kept, if it looks the same
_SAME_LOOK = 0.75  # correlation
_THUMBNAIL = (16, 8)
_STILL = np.zeros(4)


class Mark:
    """A face or a line of text. Boxes are in fractions of the active area."""

    def __init__(self, found: ScoredBox, frame: MeasuredFrame, dead_zone: float) -> None:
        self.box, self.score = found.box, found.score
        self.steady = SteadyBox(found.box, dead_zone)
        self.found_at, self.look = frame.prepared.time, _look(frame, found.box)
        self.step = _STILL
        self.lips = Lips()

    def move(self, frame: MeasuredFrame) -> None:
        """Along the flow; but a graphic stays where it is while the world moves behind it."""
        prepared, size = frame.prepared, size_of(frame.flow)
        left, top, right, bottom = cells = to_pixels(self.box, size)
        across, down, _, _ = cv2.mean(inside(frame.flow, cells))
        self.step = _STILL
        if max(abs(across), abs(down)) > _SLOWEST:
            centre = (left + right - 1) / 2 + across, (top + bottom - 1) / 2 + down
            now, unmoved = inside(prepared.grey, cells), inside(prepared.previous_grey, cells)
            moved = cv2.getRectSubPix(prepared.previous_grey, size_of(now), centre)
            if cv2.norm(now, moved) < cv2.norm(now, unmoved):
                self.step = np.array([-across / size[0], -down / size[1]] * 2)
                self.box = self.box + self.step

    def confirm(self, found: ScoredBox, frame: MeasuredFrame) -> None:
        agreed = overlap(found.box, self.box) > 0.6
        self.box = self.box + (_TRUST if agreed else 1) * (found.box - self.box)
        self.score += _SCORE_GAIN * (found.score - self.score)
        self.found_at = frame.prepared.time
        self.look = _look(frame, self.box)

    def looks_the_same(self, frame: MeasuredFrame) -> bool:
        likeness = cv2.matchTemplate(self.look, _look(frame, self.box), cv2.TM_CCOEFF_NORMED)
        return bool(likeness.item() > _SAME_LOOK)


def followed(
    marks: list[Mark],
    found: list[ScoredBox] | None,
    frame: MeasuredFrame,
    elapsed: float,
    dead_zone: float,
    min_score: float,
) -> list[Mark]:
    """The marks of this frame, from those of the last and, on a keyframe, what was `found`."""
    for mark in marks:
        mark.move(frame)
    if found is not None:
        marks = _matched(marks, found, frame, dead_zone, min_score)
    for mark in marks:
        mark.steady.follow(mark.box, mark.step, elapsed)
    return [mark for mark in marks if covered(mark.box, (0, 0, 1, 1)) > 0.25]


def _matched(
    marks: list[Mark],
    found: list[ScoredBox],
    frame: MeasuredFrame,
    dead_zone: float,
    min_score: float,
) -> list[Mark]:
    waiting, kept = list(marks), []
    for each in sorted(found, key=lambda each: -each.score):
        nearest = max(waiting, key=lambda mark: overlap(mark.box, each.box), default=None)
        if nearest and overlap(nearest.box, each.box) > _SAME_BOX:
            waiting.remove(nearest)
            nearest.confirm(each, frame)
            kept += [nearest] if nearest.score >= _STAYING * min_score else []
        elif each.score >= min_score:
            kept.append(Mark(each, frame, dead_zone))
    missed = [
        mark
        for mark in waiting
        if frame.prepared.time - mark.found_at < _GRACE
        and all(covered(mark.box, other.box) < 0.5 for other in kept)
        and mark.looks_the_same(frame)
    ]
    return sorted(kept + missed, key=lambda mark: mark.box[0])


def _look(frame: MeasuredFrame, box: FractionalBox) -> GreyImage:
    grey = frame.prepared.grey
    return cv2.resize(inside(grey, to_pixels(box, size_of(grey))), _THUMBNAIL)
