"""Smoothing that behaves alike at any frame rate, and on any grid."""

import math

import cv2

from streamsal.core.arrays import Map


def blend(elapsed: float, time_constant: float) -> float:
    """The weight of a new value after `elapsed` seconds: 1 − exp(−elapsed / time_constant)."""
    return 1 - math.exp(-elapsed / time_constant)


def blurred(values: Map, share: float) -> Map:
    """By two boxes, which are near enough a Gaussian whose σ is this share of the longer side."""
    side = 2 * round(1.2 * share * max(values.shape)) + 1
    return cv2.blur(cv2.blur(values, (side, side)), (side, side))
