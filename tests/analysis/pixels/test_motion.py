import numpy as np

from streamsal.analysis.flow.warp import positions
from streamsal.analysis.pixels.motion import leftover_motion


def test_pan_and_zoom_are_removed_and_the_subject_remains():
    flow = positions(90, 160) * np.float32(0.02) + np.float32([3, -1])
    flow[30:60, 20:60] += 1.5
    motion = leftover_motion(flow, np.ones((90, 160), np.float32))
    assert motion[32:58, 22:58].min() > 0.9
    assert motion[:, 70:].max() < 0.1
