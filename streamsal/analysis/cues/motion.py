"""What moves on its own, from 0 to 1."""

from streamsal.analysis.cues.cue import Cue, Stage
from streamsal.analysis.measure import MeasuredFrame, Measurer
from streamsal.analysis.shot import Shot
from streamsal.core.arrays import Map


def measure(frame: MeasuredFrame, shot: Shot, measurer: Measurer) -> Map:
    return shot.motion


CUE = Cue("motion", Stage.FLOW, measure)
