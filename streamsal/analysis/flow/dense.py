"""Dense optical flow."""

import threading

import cv2
import numpy as np

from streamsal.core.arrays import (
    Flow,
    GreyImage,
)

_STRIDE, _ITERATIONS = 6, 30
_per_thread = threading.local()


def backward_flow(grey: GreyImage, previous: GreyImage) -> Flow:
    """(h, w, 2) float32: the step from each pixel to where it was in `previous`."""
    height, width = grey.shape
    if min(height, width) < 32:  # DIS needs room for its pyramid.
        padding = [(0, max(32 - side, 0)) for side in grey.shape]
        flow = backward_flow(np.pad(grey, padding, "edge"), np.pad(previous, padding, "edge"))
        return flow[:height, :width].copy()
    if getattr(_per_thread, "shape", None) != grey.shape:
        search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        search.setFinestScale(0)
        search.setPatchStride(_STRIDE)
        search.setGradientDescentIterations(_ITERATIONS)
        # Patches this small are told apart by their brightness, so only the frame's is matched.
        search.setUseMeanNormalization(False)
        _per_thread.shape, _per_thread.search = grey.shape, search
    return _per_thread.search.calc(grey, _exposed_like(grey, previous), None)


def _exposed_like(grey: GreyImage, previous: GreyImage) -> GreyImage:
    gains = np.sort((grey[::6, ::6] + np.float32(1)) / (previous[::6, ::6] + np.float32(1)), None)
    return cv2.convertScaleAbs(previous, alpha=float(gains[len(gains) // 2]))
