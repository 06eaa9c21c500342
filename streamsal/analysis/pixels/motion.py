"""Motion that is left over once the camera's is removed."""

import math
from functools import lru_cache

import cv2
import numpy as np

from streamsal.core.arrays import Floats, Flow, Map, Single
from streamsal.core.kernel import kernel
from streamsal.core.lanes import LANES, filled, load, store, total

SURE_MOTION = 0.95
_SAMPLES = 400
_TERMS, _ROUNDS = 6, 3
_LEAST_TRUST = np.float32(0.02)  # A subject that fills the frame is all there is to go by.
_FLOOR = 0.0006  # Flow below this share of the longer side is noise.
_BACKGROUND_SPREAD = 4.0


def leftover_motion(flow: Flow, background: Map) -> Map:
    """(h, w) float32, 0 to 1: how surely each pixel moves on its own.

    The camera's share of `flow` (h, w, 2) is a quadratic surface, which covers pan, zoom, roll
    and the parallax of flat ground. It is fitted by reweighted least squares where `background`
    (h, w) is high. What is left is judged against what is left of the background itself, so
    water and leaves count less.
    """
    stride, rows = _samples(*background.shape)
    rows = rows.copy()
    rows[:, _TERMS:] = flow[::stride, ::stride].reshape(-1, 2)
    trust = background[::stride, ::stride].ravel() + _LEAST_TRUST
    floor = _FLOOR * max(background.shape)
    # A row times these is its error, across and down.
    model, normal = np.zeros((2, LANES), np.float32), np.empty((_TERMS, LANES), np.float32)
    model[:, _TERMS:] = (-1, 0), (0, -1)
    model[:, 0] = np.partition(rows[:, _TERMS:].T, len(rows) // 2)[:, len(rows) // 2]
    errors = np.empty_like(trust)
    for _ in range(_ROUNDS):
        scale = _typical_error(rows, model, trust, errors) + floor / 4
        _normal_equations(rows, errors, trust, scale, normal)
        model[:, :_TERMS] = cv2.solve(normal[:, :_TERMS], normal[:, _TERMS:], None, cv2.DECOMP_QR)[
            1
        ].T
    noise = _BACKGROUND_SPREAD * _typical_error(rows, model, trust, errors) + floor
    motion = np.empty(background.shape, np.float32)
    _leftover(flow.reshape(len(flow), -1), model, noise**2, motion)
    return motion


@lru_cache(maxsize=8)
def _samples(height: int, width: int) -> tuple[int, Floats]:
    """A stride, and a row for each cell at that stride: the surface's terms, and room for flow."""
    stride = max(round((height * width / _SAMPLES) ** 0.5), 1)
    y, x = (axis.ravel() for axis in np.mgrid[:height:stride, :width:stride])
    x, y = 2 * x / width - 1, 2 * y / height - 1
    return stride, np.column_stack([x**0, x, y, x * x, x * y, y * y, x, y]).astype(np.float32)


@kernel
def _typical_error(rows: Floats, model: Floats, trust: Floats, errors: Floats) -> float:
    """A geometric mean, which outliers barely move. Each row's own is left in `errors`."""
    logs = weights = 0.0
    for n in range(len(rows)):
        row = load(rows, (n, 0))
        across, down = total(row * load(model, (0, 0))), total(row * load(model, (1, 0)))
        errors[n] = math.sqrt(across * across + down * down)
        logs += trust[n] * math.log(errors[n] + np.float32(0.01))
        weights += trust[n]
    return math.exp(logs / weights)


@kernel
def _normal_equations(
    rows: Floats, errors: Floats, trust: Floats, scale: float, normal: Floats
) -> None:
    for k in range(_TERMS):
        store(normal, (k, 0), filled(0))
    for n in range(len(rows)):
        doubt = 1 + errors[n] * errors[n] / (scale * scale)
        weighted = load(rows, (n, 0)) * (trust[n] / (doubt * doubt))
        for k in range(_TERMS):
            store(normal, (k, 0), load(normal, (k, 0)) + weighted * rows[n, k])


@kernel
def _surface(terms: Floats, axis: int, x: Single, y: Single) -> Single:
    own = terms[axis, 0] + y * (terms[axis, 2] + y * terms[axis, 5])
    return own + x * (terms[axis, 1] + y * terms[axis, 4] + x * terms[axis, 3])


@kernel
def _leftover(flow: Floats, model: Floats, noise: float, out: Map) -> None:
    height, width = out.shape
    for row in range(height):
        y = np.float32(2 * row / height - 1)
        for column in range(width):
            x = np.float32(column) * np.float32(2 / width) - np.float32(1)
            across = flow[row, 2 * column] - _surface(model, 0, x, y)
            down = flow[row, 2 * column + 1] - _surface(model, 1, x, y)
            squared = across * across + down * down
            out[row, column] = squared / (squared + np.float32(noise))
