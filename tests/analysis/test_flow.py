import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamsal.analysis.flow.dense import backward_flow
from streamsal.analysis.flow.warp import chained, positions


@pytest.mark.parametrize("gain", [1, 0.7, 1.2])
def test_a_shift_is_found_through_a_change_of_exposure(gain):
    texture = np.random.default_rng(0).integers(40, 200, (20, 34), np.uint8)
    scene = cv2.resize(texture, (170, 100), interpolation=cv2.INTER_CUBIC)
    later = cv2.convertScaleAbs(scene[2:92, 3:163], alpha=gain)
    flow = backward_flow(later, scene[:90, :160].copy())
    assert np.abs(flow - (3, 2))[8:-8, 8:-8].mean() < 0.15


def textured(width, height, seed):
    coarse = np.random.default_rng(seed).integers(
        0, 255, (height // 5 + 2, width // 5 + 2), np.uint8
    )
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)


def test_a_subject_and_its_background_each_keep_their_own_flow():
    scene, subject = textured(170, 90, 0), textured(40, 40, 1)
    before, after = scene[:, :160].copy(), scene[:, 2:162].copy()
    before[25:65, 50:90], after[22:62, 54:94] = subject, subject
    flow = backward_flow(after, before)
    assert np.abs(flow[27:57, 59:89] - (-4, 3)).mean() < 0.2
    assert np.abs(flow[:, 105:150] - (2, 0)).mean() < 0.05


@given(st.integers(1, 300), st.integers(1, 70), st.booleans())
def test_any_size_of_unrelated_or_flat_images_gives_a_finite_flow(width, height, flat):
    first, second = textured(width, height, 0) * flat, textured(width, height, 1)
    flow = backward_flow(first, second)
    assert flow.shape == (height, width, 2) and np.isfinite(flow).all()
    assert not backward_flow(first, first).any()


def test_steps_too_small_to_reach_the_next_cell_still_add_up():
    origins, flow = positions(20, 30), np.full((20, 30, 2), (0.3, -1.2), np.float32)
    for _ in range(10):
        origins = chained(origins, flow)
    np.testing.assert_allclose(origins, positions(20, 30) + 10 * flow, atol=1e-4)
