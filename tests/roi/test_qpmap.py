import av
import numpy as np
import pytest
from footage import room, with_ball
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

import streamsal
from streamsal.roi.sidedata import rectangles

STRENGTH = streamsal.Config().roi.strength


def test_the_subject_is_spared_behind_a_soft_edge():
    offsets = streamsal.qp_map(streamsal.detect(with_ball(room(), 200)))
    assert not offsets[10:15, 10:15].any()
    assert (offsets[:, 22:] == STRENGTH).all()
    assert 2 < len(np.unique(offsets)) <= 7


def test_protection_fades_rather_than_jumps():
    detector = streamsal.Detector()
    images = [with_ball(room(), 100 + 12 * n) for n in range(30)]
    behind = [streamsal.qp_map(detector.update(image))[12, 8] for image in images]
    assert behind[0] == 0 and behind[-1] == STRENGTH
    assert 0 <= np.diff(behind).min() <= np.diff(behind).max() <= STRENGTH / 2


@given(
    arrays(np.int8, array_shapes(min_dims=2, max_dims=2, max_side=9), elements=st.integers(0, 3))
)
def test_rectangles_rebuild_the_map_when_the_first_wins(offsets):
    rebuilt = np.full_like(offsets, -1)
    for (left, top, right, bottom), offset in reversed(list(rectangles(offsets))):
        rebuilt[top:bottom, left:right] = offset
    assert (rebuilt == offsets).all()


def test_a_map_of_another_size_is_refused():
    with pytest.raises(streamsal.UsageError, match="shape"):
        streamsal.attach_roi(av.VideoFrame(64, 64), np.ones((3, 3), np.int8))
