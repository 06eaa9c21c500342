"""Motion that is left over once the camera's is removed."""

from functools import cache

import cv2
import numpy as np

from streamsal.geometry import Array, size_of

_SAMPLES = 400
_FLOOR = 0.0012  # Flow below this share of the longer side is noise.
_BACKGROUND_SPREAD = 3.0


def leftover_motion(flow: Array, background: Array) -> Array:
    """(h, w) float32, 0 to 1: how surely each pixel moves on its own.

    The camera's share of `flow` (h, w, 2) is a quadratic surface, which covers pan, zoom, roll
    and the parallax of flat ground. It is fitted where `background` (h, w) is high. What is left
    is judged against what is left of the background itself, so water and leaves count less.
    """
    size = size_of(background)
    # Flow has no detail finer than this.
    flow, background = np.ascontiguousarray(flow.view(np.complex64)[::2, ::2]).view(np.float32), background[::2, ::2]
    height, width = background.shape
    stride, sampled_terms, terms = _terms(height, width)
    samples = flow[::stride, ::stride].reshape(-1, 2)
    trust = background[::stride, ::stride].reshape(-1, 1) + np.float32(0.02)
    floor = _FLOOR * max(size)
    error = _length(samples - np.median(samples, axis=0))
    for _ in range(3):
        typical = _typical(error, trust)
        weighted = sampled_terms * (trust / (1 + np.square(error / (typical + floor / 4))) ** 2)
        model = cv2.solve(weighted.T @ sampled_terms, weighted.T @ samples, flags=cv2.DECOMP_SVD)[1]
        error = _length(samples - sampled_terms @ model)
    left = np.square(flow.reshape(-1, 2) - terms @ model)
    squared = (left[:, 0] + left[:, 1]).reshape(height, width)
    noise = _BACKGROUND_SPREAD * _typical(error, trust) + floor
    return cv2.resize(squared / (squared + noise**2), size)


def _length(vectors: Array) -> Array:
    return np.hypot(vectors[:, :1], vectors[:, 1:])


def _typical(error: Array, trust: Array) -> float:
    """A weighted geometric mean, which outliers barely move."""
    return float(np.exp((np.log(error + np.float32(0.01)) * trust).sum() / trust.sum()))


@cache
def _terms(height: int, width: int) -> tuple[int, Array, Array]:
    y, x = np.meshgrid(np.linspace(-1, 1, height), np.linspace(-1, 1, width), indexing="ij")
    terms = np.dstack([np.ones_like(x), x, y, x * x, x * y, y * y]).astype(np.float32)
    stride = max(round((height * width / _SAMPLES) ** 0.5), 1)
    return stride, terms[::stride, ::stride].reshape(-1, 6), terms.reshape(-1, 6)
