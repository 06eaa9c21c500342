"""Where people will look: the network's density, drawn to the centre, to motion and to a speaker.

    log gaze = 1.4 log network − 8.5 r² + 0.8 log(motion + 0.1) + 0.9 log(speech / most speech)

r is the distance from the centre, in frames. The last term applies on each face.
"""

from collections.abc import Callable
from functools import lru_cache, partial

import cv2
import numpy as np

from streamsal.analysis.flow.warp import carry
from streamsal.analysis.tracking.marks import Mark
from streamsal.core.arrays import FractionalBox, Map, Positions
from streamsal.core.geometry import Box, inside, size_of
from streamsal.core.smoothing import blend, blurred

_NETWORK, _CENTRE, _MOTION, _SPEECH = 1.4, 8.5, 0.8, 0.9
_LEAST_MOTION, _LEAST_SPEECH, _LEAST_SALIENCY = 0.1, 0.15, 0.1
_DENSITY_TIME, _MOTION_TIME = 0.15, 0.3  # seconds; eyes take about as long to follow
_MOTION_SPREAD, _SALIENCY_SPREAD = 0.03, 0.04  # of the longer side
_FACE_REACH = 0.9  # face sizes
_FLOOR = -30.0  # log of the peak


class Gaze:
    """Its maps lie as in the anchor, and are brought to a later frame only if that is asked for."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self._latest: Map = np.zeros(shape, np.float32)  # log-density on the last keyframe
        self._density = self._motion = self._latest  # running means
        self._anchored_at = -np.inf

    def see(self, motion: Map, elapsed: float) -> None:
        gain = blend(elapsed, _MOTION_TIME)
        self._motion = cv2.addWeighted(self._motion, 1 - gain, motion, gain, 0)

    def drop_anchor(self, origins: Positions, time: float) -> None:
        self._density = _carried(self._density, self._latest, time - self._anchored_at, origins)
        self._latest, self._anchored_at = carry(self._latest, origins), time

    def look(self, found: Map | None, saliency: Map, elapsed: float) -> None:
        """Takes in a keyframe's log-density, if the method has one."""
        found = _from_saliency(saliency) if found is None else found
        total = np.log(np.exp(found - found.max()).sum()) + found.max()
        self._latest = cv2.resize(found - total, size_of(saliency), interpolation=cv2.INTER_CUBIC)
        gain = blend(elapsed, _DENSITY_TIME)
        self._density = cv2.addWeighted(self._density, 1 - gain, self._latest, gain, 0)

    def snapshot(
        self, origins: Positions, time: float, faces: list[Mark], ignored: list[Box]
    ) -> Callable[[], Map]:
        """This frame's map, worked out only if called."""
        density = partial(_carried, self._density, self._latest, time - self._anchored_at, origins)
        speech = [(face.box, face.lips.speaking) for face in faces]
        return partial(gaze_map, density, self._motion, speech, ignored)


def _carried(density: Map, latest: Map, age: float, origins: Positions) -> Map:
    """The running mean of the density, `age` seconds after the anchor."""
    gain = blend(age, _DENSITY_TIME)
    return carry(cv2.addWeighted(density, 1 - gain, latest, gain, 0), origins)


def gaze_map(
    density: Callable[[], Map],
    motion: Map,
    speech: list[tuple[FractionalBox, float]],
    ignored: list[Box],
) -> Map:
    """On the grid, with its peak at 1. `speech` has each face's box and how surely it speaks."""
    x, y, centred = _coordinates(*motion.shape)
    moving = cv2.log(blurred(motion, _MOTION_SPREAD) + np.float32(_LEAST_MOTION))
    logs = _NETWORK * density() + _MOTION * moving + centred
    most = max((speaking for _, speaking in speech), default=0)
    for box, speaking in speech:
        if speaking < most:
            left, top, right, bottom = box.tolist()
            across = (x - (left + right) / 2) / (_FACE_REACH * (right - left))
            down = (y - (top + bottom) / 2) / (_FACE_REACH * (bottom - top))
            share = (speaking + _LEAST_SPEECH) / (most + _LEAST_SPEECH)
            on_face = cv2.exp(np.maximum(-0.5 * (across**2 + down**2) ** 2, _FLOOR))
            logs += on_face * np.float32(_SPEECH * np.log(share))
    gaze = cv2.exp(np.maximum(logs - logs.max(), _FLOOR))
    for zone in ignored:
        inside(gaze, zone)[:] = 0
    return gaze / (gaze.max() or 1)


def _from_saliency(saliency: Map) -> Map:
    """For a method with no gaze of its own."""
    return cv2.log(blurred(saliency, _SALIENCY_SPREAD) + np.float32(_LEAST_SALIENCY))


@lru_cache(maxsize=8)
def _coordinates(height: int, width: int) -> tuple[Map, Map, Map]:
    x, y = ((np.arange(side, dtype=np.float32) + 0.5) / side for side in (width, height))
    squared = np.add.outer((y - 0.5) ** 2, (x - 0.5) ** 2)
    return x[None], y[:, None], (-_CENTRE * squared).astype(np.float32)
