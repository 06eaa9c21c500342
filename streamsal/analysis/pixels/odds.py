"""Log-odds, in which evidence adds up."""

import cv2
import numpy as np

from streamsal.core.arrays import Map

_LARGEST_EXPONENT = 30


def log_odds(probability: Map, limit: float) -> Map:
    """log(p / (1 − p)), where `limit` keeps 0 and 1 finite."""
    return cv2.log((probability + np.float32(limit)) / (np.float32(1 + limit) - probability))


def probability(odds: Map) -> Map:
    """The logistic function, which undoes `log_odds`."""
    ratio = cv2.exp(np.minimum(odds, _LARGEST_EXPONENT))
    return np.divide(ratio, ratio + 1, out=ratio)
