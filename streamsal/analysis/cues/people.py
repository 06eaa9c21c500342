"""The head and chest below each prominent face, from 0 to 1. A person who sits still and
listens is a subject too.
"""

import cv2
import numpy as np

from streamsal.analysis.cues.cue import Cue, Stage
from streamsal.analysis.measure import MeasuredFrame, Measurer
from streamsal.analysis.people import prominent_faces
from streamsal.analysis.shot import Shot
from streamsal.core.arrays import Map
from streamsal.core.geometry import size_of

# Ellipses that lie well inside a person, in face sizes: how far down, half width, half height.
_PARTS = (0, 0.42, 0.55), (0.7, 0.25, 0.5), (1.5, 0.7, 0.7)
_SOFTNESS = 1.5  # cells


def measure(frame: MeasuredFrame, shot: Shot, measurer: Measurer) -> Map | float:
    if not (faces := prominent_faces(shot)):
        return 0.0
    cores = np.zeros_like(shot.saliency)
    for left, top, right, bottom in np.multiply(faces, size_of(cores) * 2).tolist():
        side = ((right - left) * (bottom - top)) ** 0.5
        for down, across, tall in _PARTS:
            centre = (left + right - 1) / 2, (top + bottom - 1) / 2 + down * side
            cv2.ellipse(cores, (centre, (2 * across * side, 2 * tall * side), 0), 1, cv2.FILLED)
    return cv2.GaussianBlur(cores, (7, 7), _SOFTNESS)


CUE = Cue("people", Stage.FLOW, measure)
