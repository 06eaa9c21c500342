"""Burnt-in subtitles, which get a panel of their own, as no crop of a wide frame holds them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from streamsal.core.arrays import FractionalBox
from streamsal.core.geometry import Box
from streamsal.reframe.evidence import BEAT, Beat

_SHORTEST = 0.5  # seconds on screen
_REMEMBERED = 12.0  # seconds; a film that has had subtitles will have more
_MARGIN = 0.015  # of the frame
_TALLEST = 0.3  # of the output's height
_NARROWEST = 0.45  # of the frame's width, so that short lines are not blown up


@dataclass(frozen=True)
class Band:
    box: Box  # holds every subtitle seen or foreseen
    seen_at: float

    def share(self, shape: float) -> float:
        """Of the output's height, when it spans the width."""
        return min(shape * (self.box[3] - self.box[1]) / (self.box[2] - self.box[0]), _TALLEST)

    def place(self, shape: float) -> FractionalBox:
        tall = self.share(shape)
        side = (1 - tall / shape * (self.box[2] - self.box[0]) / (self.box[3] - self.box[1])) / 2
        return np.array([max(side, 0), 1 - tall, 1 - max(side, 0), 1])


def band_for(beats: Sequence[Beat], known: Band | None) -> Band | None:
    """It only grows, so that the letters seldom change size."""
    titled, active = [beat for beat in beats if len(beat.subtitles)], beats[0].active
    if known and beats[0].time - known.seen_at > _REMEMBERED:
        known = None
    if not titled or (not known and len(titled) < min(_SHORTEST / BEAT, len(beats))):
        return known
    lines = np.vstack([beat.subtitles for beat in titled])
    start, end = lines[:, :2].min(axis=0), lines[:, 2:].max(axis=0)
    if known and (start >= known.box[:2]).all() and (end <= known.box[2:]).all():
        return Band(known.box, titled[-1].time)
    size, middle = np.subtract(active[2:], active[:2]), (active[0] + active[2]) / 2
    half = max(middle - start[0], end[0] - middle, _NARROWEST * size[0] / 2)
    box = np.array([middle - half, start[1], middle + half, end[1]])
    box += np.concatenate([-size, size]) * _MARGIN
    if known:
        box = np.concatenate([np.minimum(box, known.box)[:2], np.maximum(box, known.box)[2:]])
    left, top, right, bottom = np.clip(box, active[:2] * 2, active[2:] * 2).astype(int).tolist()
    return Band((left, top, right, bottom), titled[-1].time)
