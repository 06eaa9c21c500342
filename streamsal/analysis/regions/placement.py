"""Liang et al., Eq. 1–2: how likely a subject is to have a box of some area and position."""

import json
from functools import cache

import numpy as np

from streamsal.core.arrays import Floats, Integers
from streamsal.core.host import bundled
from streamsal.core.kernel import kernel

BINS = 20


@cache
def fitted_histograms() -> Floats:
    """(2, BINS): areaSaliency and positionSaliency, from `training/fit_placement.py`."""
    fitted = json.loads(bundled("fitted/placement.json").read_text())
    return np.array([fitted["area"], fitted["position"]])


@kernel
def placement_bins(
    left: int, top: int, right: int, bottom: int, height: int, width: int
) -> tuple[int, int]:
    """A box's bin by share of the frame, and by the nested rectangle that holds its centre."""
    area = BINS * (right - left) * (bottom - top) // (width * height)
    across = BINS * abs(left + right - width) // width
    down = BINS * abs(top + bottom - height) // height
    return min(area, BINS - 1), min(max(across, down), BINS - 1)


@kernel
def placement(box: Integers, height: int, width: int, histograms: Floats) -> float:
    """areaSaliency × positionSaliency."""
    area, position = placement_bins(box[0], box[1], box[2], box[3], height, width)
    return histograms[0, area] * histograms[1, position]
