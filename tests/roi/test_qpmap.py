from dataclasses import replace

import av
import numpy as np
import pytest
from footage import demo_images, room, with_ball
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scenes import follow, stage

import streamsal
from streamsal.results import Face
from streamsal.roi.sidedata import rectangles

STRENGTH = streamsal.Config().roi.strength


def blocks(offsets, box):
    return offsets[box[1] // 16 : -(-box[3] // 16), box[0] // 16 : -(-box[2] // 16)]


def test_bits_go_to_faces_and_text_then_bodies_then_the_background():
    result = streamsal.detect(stage((320, 1, 0), text="A few words across the whole frame"))
    offsets = streamsal.qp_map(result)
    assert offsets[9, 20] == -4 and blocks(offsets, result.faces[0].box).max() <= 0
    assert blocks(offsets, result.text[0].box).max() <= 0
    assert offsets[17, 14] <= 4 and (offsets[:12, :6] == STRENGTH).all()
    assert 4 < len(np.unique(offsets)) <= 7


def test_a_subject_without_a_face_is_spared_whole():
    offsets = streamsal.qp_map(streamsal.detect(with_ball(room(), 200)))
    assert offsets[10:15, 10:15].max() <= 0 and (offsets[:, 26:] == STRENGTH).all()


def test_zones_apply():
    zones = {"focus": {"protect": "500,10,630,40", "ignore": "0,0,50%,100%"}}
    offsets = streamsal.qp_map(follow([stage((195, 0, 0), (445, 1, 0))], zones)[0])
    assert blocks(offsets, (500, 10, 630, 40)).max() <= 0 and (offsets[:, :19] == STRENGTH).all()


def test_the_map_flattens_as_gaze_spreads():
    [result] = follow([with_ball(room(), 200)])
    result.maps = replace(result.maps, gaze=lambda: np.ones_like(result.maps.saliency))
    assert np.ptp(streamsal.qp_map(result)) == 0


def test_protection_fades_as_the_given_config_says():
    results = follow([with_ball(room(), 100 + 12 * n) for n in range(36)])

    def behind(release):
        config = streamsal.Config().with_values({"roi.release": release})
        return [streamsal.qp_map(result, config)[12, 6] for result in results]

    assert behind(0.2)[0] < 0 and behind(0.2)[-1] == STRENGTH and behind(60)[-1] <= 0
    assert np.abs(np.diff(behind(0.2))).max() <= STRENGTH * 2 / 3


@pytest.mark.parametrize(("frames", "outlasts"), [(5, False), (50, True)])
def test_the_map_outlasts_a_subject_but_not_a_glimpse(frames, outlasts):
    seen = [with_ball(room(), 200 + 2 * n) for n in range(frames)]
    results = follow(seen + [room()] * 30)
    assert streamsal.qp_map(results[frames - 1]).any() and not results[-1].objects
    assert streamsal.qp_map(results[-1]).any() == outlasts


def test_a_doubtful_face_alone_does_not_blur_the_rest():
    empty = follow([room()])[0]
    doubtful, sure = (
        streamsal.qp_map(replace(empty, faces=(Face((300, 100, 340, 150), score, None, 0),)))
        for score in (0.45, 0.9)
    )
    assert not doubtful.any() and sure.max() > 0


def test_the_map_of_a_talk_does_not_pump():
    maps = np.array([streamsal.qp_map(result) for result in follow(demo_images()[200:260])])
    assert np.abs(np.diff(maps, axis=0)).mean() < 0.1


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
