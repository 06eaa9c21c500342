"""Who speaks: whose mouth moves more than the rest of their face, while a voice is heard."""

import math

import cv2
import numpy as np

from streamsal.core.arrays import BgrImage, FractionalBox, Index, Map, Single
from streamsal.core.kernel import kernel
from streamsal.core.smoothing import blend

_LEVEL_TIME = 2.0  # seconds over which the loudest sound is forgotten
_VOICED = 0.3  # of that level
_SILENCE = 0.001  # −60 dB
_SPEECH_TIME = 0.6  # seconds; longer than the pause between words
_SPEAKING = 0.033  # change of the mouth in a frame, as a share of the face's contrast
_SUREST = 1.1  # times that; any more would only take longer to fade
_MOST_CHANGE = 0.08  # More is a hand or a cup.
_USUAL_STEP = 1 / 27  # seconds between the frames that those two were measured on
_FAST_HEAD = 0.05  # face sizes a frame, at which nothing can be read from the lips
_SMALLEST = 12  # pixels tall
# A face is scaled to 32×40. These are top, bottom, left and right in it.
_PATCH, _EYES, _MOUTH = (32, 40), (8, 25, 4, 28), (27, 38, 8, 24)


class Voice:
    """`heard` is 1 where there is no sound to go by, which leaves the lips to decide."""

    def __init__(self) -> None:
        self.heard, self._level = 1.0, 0.0

    def hear(self, loudness: float | None, elapsed: float) -> None:
        if loudness is None:
            self.heard = 1.0
            return
        self._level = max(loudness, self._level * math.exp(-elapsed / _LEVEL_TIME))
        self.heard = min(loudness / (_VOICED * self._level + _SILENCE), 1)


class Lips:
    def __init__(self) -> None:
        self._activity = 0.0
        self._before: tuple[Map, FractionalBox] | None = None  # the face, and where it was

    @property
    def speaking(self) -> float:
        return min(self._activity / _SPEAKING, 1)

    def watch(
        self, image: BgrImage, box: FractionalBox, step: FractionalBox, heard: float, elapsed: float
    ) -> None:
        """`step` is how far `box` moved since the last call, `elapsed` seconds ago."""
        before, self._before = self._before, None
        left, top, right, bottom = box.tolist()
        if (bottom - top) * len(image) < _SMALLEST:
            return
        self._before = (face := _patch(image, box)), box
        if before is None:
            return
        moved = before[1] + step
        if moved.tolist() != [left, top, right, bottom]:  # A keyframe has corrected the box.
            face = _patch(image, moved)
        pace = min(_USUAL_STEP / elapsed, 4)
        change = max(_mouth_change(face, before[0]), 0) * pace**0.5
        across, down, _, _ = step.tolist()
        speed = (abs(across) / (right - left) + abs(down) / (bottom - top)) * pace
        activity = min(change, _MOST_CHANGE) * heard / (1 + (speed / _FAST_HEAD) ** 2)
        self._activity += blend(elapsed, _SPEECH_TIME) * (activity - self._activity)
        self._activity = min(self._activity, _SUREST * _SPEAKING)


def _patch(image: BgrImage, box: FractionalBox) -> Map:
    sharp, face = np.empty((2, _PATCH[1], _PATCH[0]), np.float32)
    _sample(image, box, sharp)
    return cv2.GaussianBlur(sharp, (3, 3), 0, face)


@kernel
def _grey(image: BgrImage, y: Index, x: Index) -> Single:
    blue, green, red = image[y, x, 0], image[y, x, 1], image[y, x, 2]
    return np.float32(29 * blue + 150 * green + 77 * red) / np.float32(256)


@kernel
def _sample(image: BgrImage, box: FractionalBox, face: Map) -> None:
    height, width, _ = image.shape
    for row in range(_PATCH[1]):
        y = min(max((box[1] + (box[3] - box[1]) * row / _PATCH[1]) * height, 0), height - 1.001)
        top, bottom, down = np.uint32(y), np.uint32(y + 1), y - int(y)
        for column in range(_PATCH[0]):
            x = min(
                max((box[0] + (box[2] - box[0]) * column / _PATCH[0]) * width, 0), width - 1.001
            )
            left, right, across = np.uint32(x), np.uint32(x + 1), x - int(x)
            upper = _grey(image, top, left) * (1 - across) + _grey(image, top, right) * across
            lower = _grey(image, bottom, left) * (1 - across) + _grey(image, bottom, right) * across
            face[row, column] = upper + (lower - upper) * down


@kernel
def _slopes(now: Map, before: Map, y: int, x: int) -> tuple[float, float, float]:
    """Across, down and through time."""
    across = (now[y, x + 1] - now[y, x - 1] + before[y, x + 1] - before[y, x - 1]) / 4
    down = (now[y + 1, x] - now[y - 1, x] + before[y + 1, x] - before[y - 1, x]) / 4
    return across, down, now[y, x] - before[y, x]


@kernel
def _unexplained(
    now: Map, before: Map, part: tuple[int, int, int, int], u: float, v: float
) -> float:
    total = 0.0
    for y in range(part[0], part[1]):
        for x in range(part[2], part[3]):
            across, down, change = _slopes(now, before, y, x)
            total += abs(change - u * across - v * down)
    return total / ((part[1] - part[0]) * (part[3] - part[2]))


@kernel
def _mouth_change(now: Map, before: Map) -> float:
    """One Lucas-Kanade step on the eyes and nose removes the head's own motion. What is left
    there is noise, and what is left at the mouth beyond that is speech."""
    xx, yy, xy, xt, yt = 10.0, 10.0, 0.0, 0.0, 0.0  # The start keeps a flat patch solvable.
    count, total, squares = 0, 0.0, 0.0
    for y in range(_EYES[0], _MOUTH[1]):
        for x in range(_EYES[2], _EYES[3]):
            count, total, squares = count + 1, total + now[y, x], squares + now[y, x] ** 2
            if y < _EYES[1]:
                across, down, change = _slopes(now, before, y, x)
                xx, yy, xy = xx + across * across, yy + down * down, xy + across * down
                xt, yt = xt + across * change, yt + down * change
    determinant = xx * yy - xy * xy
    u, v = (yy * xt - xy * yt) / determinant, (xx * yt - xy * xt) / determinant
    contrast = max(squares / count - (total / count) ** 2, 0.0) ** 0.5 + 5
    return (
        _unexplained(now, before, _MOUTH, u, v) - _unexplained(now, before, _EYES, u, v)
    ) / contrast
