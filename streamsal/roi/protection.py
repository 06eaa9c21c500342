"""How much an encoder should spare each part of a frame."""

import numpy as np

from streamsal.config import Roi
from streamsal.core.arrays import (
    Map,
)
from streamsal.results import Result

_SURE_SCORE = 0.85  # Below this, the background keeps part of its protection.


def protection_of(result: Result, settings: Roi) -> Map:
    """0 to 1 on the grid. It comes at once and goes slowly, so that quality does not pump."""
    score = max((found.score for found in result.objects), default=0)
    doubt = min(max((_SURE_SCORE - score) / (_SURE_SCORE - 0.5), 0), 1)
    suspected = np.clip(result.maps.saliency * 2.5 - 0.25, doubt, 1)
    vacant = (result.time - result.maps.owned_at).astype(np.float32)
    fading = np.maximum(1 - vacant / max(settings.release, 1e-6), result.maps.owners > 0)
    return np.maximum(suspected, fading)
