"""A running mean of the network's earlier looks, in log-odds."""

from streamsal.analysis.cues.cue import Cue, Stage
from streamsal.analysis.measure import MeasuredFrame, Measurer
from streamsal.analysis.shot import Shot
from streamsal.core.arrays import Map
from streamsal.core.smoothing import blend

_TIME_CONSTANT = 0.15  # seconds


def measure(frame: MeasuredFrame, shot: Shot, measurer: Measurer) -> Map:
    """Takes in the last look, before a new one replaces it."""
    if frame.prepared.new_shot:
        return shot.cues["network"]
    memory, gain = shot.cues["memory"], blend(shot.time - shot.looked_at, _TIME_CONSTANT)
    return memory + gain * (shot.cues["second_look"] - memory)


CUE = Cue("memory", Stage.LOOK, measure, carried=True)
