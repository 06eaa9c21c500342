"""Motion that is left over once the camera's is removed."""

import math
from functools import lru_cache

import cv2
import numpy as np

from streamsal.core.arrays import (
    Floats,
    Flow,
    Map,
)
from streamsal.core.geometry import size_of
from streamsal.core.kernel import kernel

SURE_MOTION = 0.95
_SAMPLES = 400
_ROUNDS = 3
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
    stride, sampled_terms, terms = _terms(*background.shape)
    samples = flow[::stride, ::stride].reshape(-1, 2)
    trust = background[::stride, ::stride].ravel() + _LEAST_TRUST
    floor = _FLOOR * max(background.shape)
    model, weights = np.zeros((6, 2), np.float32), np.empty_like(trust)
    model[0] = np.sort(samples, axis=0)[len(samples) // 2]
    for _ in range(_ROUNDS):
        _weigh(samples - sampled_terms @ model, trust, floor / 4, weights)
        weighted = sampled_terms.T * weights
        cv2.solve(weighted @ sampled_terms, weighted @ samples, model, cv2.DECOMP_SVD)
    noise = _BACKGROUND_SPREAD * _weigh(samples - sampled_terms @ model, trust, floor, weights)
    half = np.empty(terms.shape[:2], np.float32)  # Flow has no finer detail.
    _leftover(flow, terms, model, (noise + floor) ** 2, half)
    return cv2.resize(half, size_of(background))


@lru_cache(maxsize=8)
def _terms(height: int, width: int) -> tuple[int, Floats, Floats]:
    y, x = np.meshgrid(np.linspace(-1, 1, height), np.linspace(-1, 1, width), indexing="ij")
    terms = np.dstack([np.ones_like(x), x, y, x * x, x * y, y * y]).astype(np.float32)
    stride = max(round((height * width / _SAMPLES) ** 0.5), 1)
    return stride, terms[::stride, ::stride].reshape(-1, 6), terms[::2, ::2].copy()


@kernel
def _weigh(errors: Floats, trust: Floats, floor: float, weights: Floats) -> float:
    """Returns the typical error: a geometric mean, which outliers barely move."""
    logs = total = 0.0
    for i in range(len(trust)):
        weights[i] = math.sqrt(errors[i, 0] ** 2 + errors[i, 1] ** 2)
        logs += trust[i] * math.log(weights[i] + 0.01)
        total += trust[i]
    typical = math.exp(logs / total)
    for i in range(len(trust)):
        weights[i] = trust[i] / (1 + (weights[i] / (typical + floor)) ** 2) ** 2
    return typical


@kernel
def _leftover(flow: Flow, terms: Floats, model: Floats, noise: float, out: Floats) -> None:
    for y in range(out.shape[0]):
        for x in range(out.shape[1]):
            across, down = flow[2 * y, 2 * x, 0], flow[2 * y, 2 * x, 1]
            for k in range(6):
                across -= terms[y, x, k] * model[k, 0]
                down -= terms[y, x, k] * model[k, 1]
            squared = across * across + down * down
            out[y, x] = squared / (squared + noise)
