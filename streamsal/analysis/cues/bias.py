"""A constant, whose weight is the log-odds of saliency when no cue speaks."""

from streamsal.analysis.cues.cue import Cue, Stage
from streamsal.analysis.measure import MeasuredFrame, Measurer
from streamsal.analysis.shot import Shot


def measure(frame: MeasuredFrame, shot: Shot, measurer: Measurer) -> float:
    return 1.0


CUE = Cue("bias", Stage.FLOW, measure)
