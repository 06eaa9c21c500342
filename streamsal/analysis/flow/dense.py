"""Dense optical flow by inverse search (Kroeger et al. 2016), from coarse to fine.

Each patch starts from the best of a few guesses and slides downhill until it stops improving,
which takes one step where nothing moves. A cell's flow is the mean of the patches that hold it,
weighted by how well each explains it.
"""

import math

import cv2
import numpy as np

from streamsal.core.arrays import Floats, Flow, GreyImage, Single
from streamsal.core.kernel import kernel
from streamsal.core.lanes import LANES, Lanes, filled, load, store, total

_PATCH, _STRIDE = LANES, 6  # cells
_COARSEST = 56  # The pyramid ends with a longer side below this.
_MARGIN = 4  # cells of the coarsest level by which a patch may leave the frame
_MOST_STEPS = 12
_SETTLED = np.float32(0.04)  # cells
_SAME_GUESS = np.float32(0.25)  # cells
_STIFFNESS = np.float32(4)  # keeps a patch with no texture where it was guessed


def backward_flow(grey: GreyImage, previous: GreyImage) -> Flow:
    """(h, w, 2) float32: the step from each pixel to where it was in `previous`."""
    halvings = max(math.ceil(math.log2(max(grey.shape) / _COARSEST)), 0)
    unit = 1 << halvings
    margin = _MARGIN * unit
    below, beside = (max(_PATCH * unit - side, -side % unit) + margin for side in grey.shape)
    pair = [
        cv2.copyMakeBorder(image, margin, below, margin, beside, cv2.BORDER_REPLICATE)
        for image in (grey, _exposed_like(grey, previous))
    ]
    pyramid = [np.concatenate(pair, dtype=np.float32)]
    for _ in range(halvings):
        pyramid.append(cv2.resize(pyramid[-1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
    sums = np.array([0, 0, 1], np.float32).reshape(3, 1, 1)  # The first guess is no motion.
    for level in range(halvings, -1, -1):
        now, before = pyramid[level].reshape(2, -1, pyramid[level].shape[1])
        edge, coarser = margin >> level, sums
        sums = np.zeros((3, len(now) - 2 * edge, now.shape[1] - 2 * edge), np.float32)
        above = np.empty((sums.shape[2], 2), np.float32)
        _search(now, before, edge, coarser, np.empty((2, _PATCH, _PATCH), np.float32), above, sums)
    flow = np.empty((*grey.shape, 2), np.float32)
    _divide(sums, flow.reshape(len(flow), -1))
    return flow


def _exposed_like(grey: GreyImage, previous: GreyImage) -> GreyImage:
    """Patches this small are told apart by their brightness, so only the frame's is matched."""
    gains = np.sort((grey[::8, ::8] + np.float32(1)) / (previous[::8, ::8] + np.float32(1)), None)
    return cv2.convertScaleAbs(previous, alpha=float(gains[len(gains) // 2]))


@kernel
def _corner(
    before: Floats, top: int, left: int, u: float, v: float
) -> tuple[int, int, Single, Single]:
    """The cell that a shifted patch starts in, kept inside the image, and how far into it."""
    x = min(max(np.float32(left) + u, np.float32(0)), np.float32(before.shape[1] - _PATCH - 1))
    y = min(max(np.float32(top) + v, np.float32(0)), np.float32(before.shape[0] - _PATCH - 1))
    return int(y), int(x), y - np.float32(int(y)), x - np.float32(int(x))


@kernel
def _row(image: Floats, y: int, x: int, across: Single) -> Lanes:
    here = load(image, (y, x))
    return here + (load(image, (y, x + 1)) - here) * across


@kernel
def _mismatch(
    now: Floats, before: Floats, slopes: Floats, top: int, left: int, u: float, v: float
) -> tuple[float, float, float]:
    """The sum of a shifted patch's squared errors, and of its errors times each slope."""
    y, x, down, across = _corner(before, top, left, u, v)
    squares = by_across = by_down = filled(0)
    upper = _row(before, y, x, across)
    for row in range(_PATCH):
        lower = _row(before, y + row + 1, x, across)
        error = upper + (lower - upper) * down - load(now, (top + row, left))
        squares += error * error
        by_across += error * load(slopes, (0, row, 0))
        by_down += error * load(slopes, (1, row, 0))
        upper = lower
    return total(squares), total(by_across), total(by_down)


@kernel
def _inverse_hessian(
    now: Floats, top: int, left: int, slopes: Floats
) -> tuple[float, float, float]:
    """Its xx, xy and yy. Fills `slopes` with the patch's gradients across and down."""
    xx = xy = yy = filled(0)
    for row in range(_PATCH):
        y = top + row
        across = (load(now, (y, left + 1)) - load(now, (y, left - 1))) * 0.5
        down = (load(now, (y + 1, left)) - load(now, (y - 1, left))) * 0.5
        store(slopes, (0, row, 0), across)
        store(slopes, (1, row, 0), down)
        xx, xy, yy = xx + across * across, xy + across * down, yy + down * down
    a, b, c = total(xx) + _STIFFNESS, total(xy), total(yy) + _STIFFNESS
    determinant = max(a * c - b * b, _STIFFNESS)
    return c / determinant, -b / determinant, a / determinant


@kernel
def _search(
    now: Floats,
    before: Floats,
    edge: int,
    coarser: Floats,
    slopes: Floats,
    above: Floats,
    sums: Floats,
) -> None:
    """Adds each patch's weighted flow, and the weight, to `sums` (3, h, w). `coarser` is the
    same for the level before, and the images have a margin of `edge`."""
    _, height, width = sums.shape
    two = np.float32(2)
    for row in range(0, height - _PATCH + _STRIDE, _STRIDE):
        for column in range(0, width - _PATCH + _STRIDE, _STRIDE):
            y, x = min(row, height - _PATCH), min(column, width - _PATCH)
            top, left = y + edge, x + edge
            i = min((y + _PATCH // 2) // 2, coarser.shape[1] - 1)
            j = min((x + _PATCH // 2) // 2, coarser.shape[2] - 1)
            u, v = (
                two * coarser[0, i, j] / coarser[2, i, j],
                two * coarser[1, i, j] / coarser[2, i, j],
            )
            xx, xy, yy = _inverse_hessian(now, top, left, slopes)
            best = _mismatch(now, before, slopes, top, left, u, v)
            for neighbour in range(column - _STRIDE if column else 0, column + (row > 0), _STRIDE):
                a, b = above[neighbour, 0], above[neighbour, 1]
                if abs(a - u) + abs(b - v) > _SAME_GUESS:
                    tried = _mismatch(now, before, slopes, top, left, a, b)
                    if tried[0] < best[0]:
                        best, u, v = tried, a, b
            for _ in range(_MOST_STEPS):
                a, b = u - xx * best[1] - xy * best[2], v - xy * best[1] - yy * best[2]
                step = max(abs(a - u), abs(b - v))
                if step < _SETTLED:
                    u, v = a, b
                if not _SETTLED <= step < _PATCH:  # Slopes say nothing of what lies further off.
                    break
                tried = _mismatch(now, before, slopes, top, left, a, b)
                if tried[0] >= best[0]:
                    break
                best, u, v = tried, a, b
            above[column, 0], above[column, 1] = u, v
            _vote(now, before, edge, y, x, u, v, sums)


@kernel
def _vote(
    now: Floats, before: Floats, edge: int, y: int, x: int, u: float, v: float, sums: Floats
) -> None:
    i, j, down, across = _corner(before, y + edge, x + edge, u, v)
    upper = _row(before, i, j, across)
    for row in range(_PATCH):
        lower = _row(before, i + row + 1, j, across)
        error = upper + (lower - upper) * down - load(now, (y + edge + row, x + edge))
        weight = 1 / (error * error + 4)
        store(sums, (0, y + row, x), load(sums, (0, y + row, x)) + weight * u)
        store(sums, (1, y + row, x), load(sums, (1, y + row, x)) + weight * v)
        store(sums, (2, y + row, x), load(sums, (2, y + row, x)) + weight)
        upper = lower


@kernel
def _divide(sums: Floats, flow: Floats) -> None:
    for y in range(flow.shape[0]):
        for x in range(flow.shape[1] // 2):
            share = np.float32(1) / sums[2, y, x]
            flow[y, 2 * x], flow[y, 2 * x + 1] = sums[0, y, x] * share, sums[1, y, x] * share
