"""Standing still, which counts against a cell only as far as the subjects themselves move."""

import cv2

from streamsal.analysis.cues.cue import Cue, Stage
from streamsal.analysis.measure import MeasuredFrame, Measurer
from streamsal.analysis.shot import Shot
from streamsal.core.arrays import (
    Map,
)


def measure(frame: MeasuredFrame, shot: Shot, measurer: Measurer) -> Map:
    activity = cv2.mean(shot.motion * shot.expected)[0] / (cv2.mean(shot.expected)[0] + 1e-3)
    return (1 - shot.motion) * activity


CUE = Cue("stillness", Stage.FLOW, measure)
