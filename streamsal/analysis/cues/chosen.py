"""The subject that the user chose to follow, from 0 to 1, which need not stand out by itself."""

import numpy as np

from streamsal.analysis.cues.cue import Cue, Stage
from streamsal.analysis.measure import MeasuredFrame, Measurer
from streamsal.analysis.pixels.odds import probability
from streamsal.analysis.shot import Shot
from streamsal.core.arrays import Map

_FAINT = 2.0  # log-odds by which the benefit of the doubt goes to it


def measure(frame: MeasuredFrame, shot: Shot, measurer: Measurer) -> Map | float:
    if (box := shot.chosen_cells()) is None:
        return 0.0
    left, top, right, bottom = box
    chosen, part = np.zeros_like(shot.saliency), np.s_[top:bottom, left:right]
    chosen[part] = probability(2 * (shot.cues["second_look"][part] + _FAINT))
    return chosen


CUE = Cue("chosen", Stage.POSTERIOR, measure)
