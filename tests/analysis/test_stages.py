"""Each stage has a test here that fails without it."""

from dataclasses import asdict
from unittest.mock import patch

import cv2
import numpy as np
import pytest
from footage import demo_images, room, with_ball
from scenes import follow, stage

from streamsal import Config, Detector
from streamsal.analysis.cues import CUES
from streamsal.analysis.flow.anchor import Anchor
from streamsal.analysis.flow.warp import positions
from streamsal.analysis.pixels.colour import to_lab


def iou(first, second):
    return np.count_nonzero(first & second) / np.count_nonzero(first | second)


def shot_after(images, settings=None):
    detector = Detector(Config().with_values(settings or {}))
    for image in images:
        detector.update(image)
    return detector.shot


def test_every_cue_has_a_weight_and_every_weight_a_cue():
    assert sorted(cue.name for cue in CUES) == sorted(asdict(Config().fusion))


@pytest.mark.parametrize("name", [cue.name for cue in CUES])
def test_each_cue_changes_the_saliency(name):
    images = [stage((200 + 4 * n, 0, 0)) for n in range(4)]
    settings = {"focus.follow": "200,300"}
    with_it, without = (shot_after(images, settings | more) for more in ({}, {f"fusion.{name}": 0}))
    assert np.abs(with_it.saliency - without.saliency).max() > 0.01


def test_the_second_look_outlines_a_small_subject_better():
    star = np.zeros((360, 640), np.uint8)
    turns = np.arange(10) * np.pi / 5
    points = np.c_[np.cos(turns), np.sin(turns)] * np.c_[[42, 13] * 5] + (400, 200)
    cv2.fillPoly(star, [np.int32(points)], 1)
    image = np.where(star[..., None], np.uint8([40, 40, 220]), room())
    shot = shot_after([image])
    truth = cv2.resize(star * 255, (160, 90), interpolation=cv2.INTER_AREA) > 127
    assert iou(shot.cues["second_look"] > 0, truth) > iou(shot.cues["network"] > 0, truth) + 0.03


def test_a_subject_that_changes_shape_gets_a_look_before_the_next_keyframe():
    steady = [with_ball(room(), 320)] * 4
    grown = cv2.rectangle(steady[0].copy(), (200, 160), (440, 240), (200, 60, 20), -1)
    rare = {"keyframes": {"interval": 60, "notice": 60, "cut_threshold": 10}}
    assert not shot_after(steady, rare).looked_at
    looked, carried = (shot_after([*steady, grown], rare | {"prior.drift": d}) for d in (8, 1000))
    assert (looked.cues["second_look"] > 0).sum() != (carried.cues["second_look"] > 0).sum()
    assert looked.looked and not carried.looked


@pytest.mark.parametrize(("step", "expected"), [(0, 3), (36, 10)])
def test_a_subject_that_stays_put_is_looked_at_again_only_once_a_second(step, expected):
    settings = {"keyframes": {"interval": 0, "skip_unchanged": False}}
    detector = Detector(Config().with_values(settings))
    network = detector.measurer.network
    with patch.object(network, "log_odds", wraps=network.log_odds) as looks:
        for n in range(10):
            detector.update(with_ball(room(), 200 + step * n), 0.2 * n)
    assert looks.call_count == expected


def test_memory_keeps_a_subject_that_one_look_misses(monkeypatch):
    detector = Detector(Config().with_values({"keyframes.interval": 0}))
    for _ in range(5):
        detector.update(with_ball(room(), 200))
    monkeypatch.setattr("streamsal.analysis.network.base.CERTAIN", 0)
    detector.update(with_ball(room(), 200))
    cues = detector.shot.cues
    assert cues["memory"][50, 50] > 4 and not cues["second_look"].any()


@pytest.mark.parametrize("count", [1, 5])
def test_any_number_of_maps_is_carried_and_colour_corrects_their_outline(count):
    """The flow says that nothing moved, though the outline is two cells further on."""
    before, after = (np.broadcast_to(np.arange(40) < edge, (20, 40)) for edge in (20, 22))
    labs = [
        to_lab(np.where(side[..., None], np.uint8([40, 40, 220]), np.uint8(150)))
        for side in (before, after)
    ]
    levels, labels = np.arange(1, count + 1, dtype="f4")[:, None, None], before.astype(np.int32)
    out = np.zeros((count + 1, 20, 40), np.float32)
    anchor = Anchor(labs[0], labels, labels, levels * before, before.copy())
    assert anchor.carry(positions(20, 40), labs[1], out, np.arange(1, count + 1)) > 10
    np.testing.assert_allclose(out[1:] / levels, [after] * count, atol=0.02)
    assert not out[0].any()


def test_the_detector_carries_by_colour(monkeypatch):
    """With flow that sees nothing, only colour can move the carried map."""
    monkeypatch.setattr(
        "streamsal.analysis.measure.backward_flow", lambda grey, _: np.zeros((*grey.shape, 2), "f4")
    )
    first, second = (shot_after([with_ball(room(), x) for x in (200, 208)[:n]]) for n in (1, 2))
    before, after = (np.nonzero(shot.cues["second_look"] > 0)[1].mean() for shot in (first, second))
    assert after - before > 1


def test_a_cut_leaves_nothing_of_the_shot_before():
    images = demo_images()[92:108]
    joined, alone = follow(images)[8:], follow(images[8:])
    for first, second in zip(joined, alone, strict=True):
        np.testing.assert_allclose(first.maps.saliency, second.maps.saliency, atol=1e-4)
        np.testing.assert_allclose(first.maps.gaze(), second.maps.gaze(), atol=1e-4)


def test_a_newcomer_gets_a_keyframe_whatever_the_weights():
    settings = {"keyframes.interval": 60, "fusion": {"motion": 0, "stillness": 0}}
    results = follow([with_ball(room(), -100 + 10 * n) for n in range(20)], settings)
    assert not results[0].objects and results[-1].objects
