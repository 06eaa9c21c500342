"""The network's view of the whole frame, in log-odds."""

from streamsal.analysis.cues.cue import Cue, Stage
from streamsal.analysis.measure import MeasuredFrame, Measurer
from streamsal.analysis.shot import Shot
from streamsal.core.arrays import Map


def measure(frame: MeasuredFrame, shot: Shot, measurer: Measurer) -> Map:
    assert frame.keyframe and frame.keyframe.view
    return frame.keyframe.view.subject


CUE = Cue("network", Stage.KEYFRAME, measure, carried=True)
