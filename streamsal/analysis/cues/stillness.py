"""Standing still, which counts against a cell only as far as the subjects themselves move."""

import numpy as np

from streamsal.analysis.cues.cue import Cue, Stage
from streamsal.analysis.measure import MeasuredFrame, Measurer
from streamsal.analysis.shot import Shot
from streamsal.core.arrays import Map


def measure(frame: MeasuredFrame, shot: Shot, measurer: Measurer) -> Map:
    activity = np.vdot(shot.motion, shot.saliency) / (shot.saliency.sum() + 1e-3 * shot.motion.size)
    return activity - activity * shot.motion


CUE = Cue("stillness", Stage.FLOW, measure)
