"""Liang's region saliency, from 0 to 1."""

from streamsal.analysis.cues.cue import Cue, Stage
from streamsal.analysis.measure import MeasuredFrame, Measurer
from streamsal.analysis.regions.features import stretched
from streamsal.analysis.shot import Shot
from streamsal.core.arrays import Map


def measure(frame: MeasuredFrame, shot: Shot, measurer: Measurer) -> Map:
    assert frame.keyframe
    return frame.keyframe.graph.paint(stretched(frame.keyframe.region_saliency))


CUE = Cue("regions", Stage.KEYFRAME, measure, carried=True)
