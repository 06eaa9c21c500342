import cv2
import numpy as np
import pytest

from streamsal.analysis.flow.dense import backward_flow


@pytest.mark.parametrize("gain", [1, 0.7, 1.2])
def test_a_shift_is_found_through_a_change_of_exposure(gain):
    texture = np.random.default_rng(0).integers(40, 200, (20, 34), np.uint8)
    scene = cv2.resize(texture, (170, 100), interpolation=cv2.INTER_CUBIC)
    later = cv2.convertScaleAbs(scene[2:92, 3:163], alpha=gain)
    flow = backward_flow(later, scene[:90, :160].copy())
    assert np.abs(flow - (3, 2))[8:-8, 8:-8].mean() < 0.15
