"""Park and Yu's local contrast."""

from streamsal.analysis.cues.cue import Cue, Stage
from streamsal.analysis.measure import MeasuredFrame, Measurer
from streamsal.analysis.shot import Shot
from streamsal.core.arrays import Map

_TYPICAL = 30.0  # Lab units


def measure(frame: MeasuredFrame, shot: Shot, measurer: Measurer) -> Map:
    return frame.contrast * (1 / _TYPICAL)


CUE = Cue("contrast", Stage.FRAME, measure)
