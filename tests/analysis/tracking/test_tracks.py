from dataclasses import replace
from itertools import count

import numpy as np

from streamsal.analysis.labels import describe, reclaim
from streamsal.analysis.tracking.track import Detection
from streamsal.analysis.tracking.tracks import Tracker
from streamsal.config import Objects


def found(label, left, area=0.05, lightness=50):
    box = np.array([left, 0.3, left + 0.2, 0.7])
    return Detection(label, box, np.zeros(4), area, 0.95, 0, np.array([lightness, 0, 0]))


def ids_after(*keyframes):
    tracker = Tracker(Objects(), count(1))
    for step, detections in enumerate(keyframes):
        tracker.update(detections, step * 0.2, regrown=True)
    return [track.id for track in tracker.visible]


def test_an_id_survives_a_short_absence_but_is_not_reused_after_a_long_one():
    assert ids_after([found(1, 0.1)], [], [], [found(1, 0.15)]) == [1]
    assert ids_after([found(1, 0.1)], *[[]] * 10, [found(1, 0.1)]) == [2]


def test_something_else_elsewhere_is_another_object():
    assert ids_after([found(1, 0.1)], [], [found(1, 0.7, lightness=95)]) == [2]


def test_the_main_subject_yields_only_to_a_clearly_better_one():
    start = [found(1, 0.1), found(2, 0.7, 0.04)]
    assert ids_after(start, *[[found(1, 0.1), found(2, 0.7, 0.06)]] * 9) == [1, 2]
    assert ids_after(start, *[[found(1, 0.1), found(2, 0.7, 0.2)]] * 9) == [2, 1]


def test_scenery_that_passes_does_not_replace_a_subject_that_surely_moves():
    subject, scenery = replace(found(1, 0.1, 0.02), motion=0.9), found(2, 0.7, 0.3)
    assert ids_after([subject], *[[subject, scenery]] * 9) == [1, 2]
    assert ids_after([subject], *[[subject, replace(scenery, motion=0.9)]] * 9) == [2, 1]


def test_carried_labels_spread_a_little_way_into_what_is_salient():
    labels = np.array([[0, 0, 1, 1] + [0] * 15], np.int32)
    salient = np.array([[1, 0, 0, 1] + [1] * 15], bool)
    assert reclaim(labels, salient).tolist() == [[0, 0, 0, 1] + [1] * 12 + [0] * 3]


def test_a_label_is_described_by_its_box_and_means():
    labels = np.zeros((10, 20), np.int32)
    labels[2:6, 5:15] = 2
    saliency, flow = np.float32(labels / 2), np.full((10, 20, 2), -2, np.float32)
    lab = np.random.default_rng(0).random((3, 10, 20), np.float32)
    areas, boxes, means = describe(labels, saliency, saliency / 2, flow, lab)
    assert areas.tolist() == [0, 0, 40]
    # Between cell centres, saliency falls to a quarter at a quarter of a cell past the label.
    np.testing.assert_allclose(boxes[2], [4.75, 1.75, 15.25, 6.25])
    np.testing.assert_allclose(means[2], [1, 0.5, *lab[:, labels == 2].mean(1), -2, -2], rtol=1e-5)


def test_an_object_that_joined_another_is_remembered_for_longer():
    both = replace(found(1, 0.1, 0.1), box=np.array([0.1, 0.3, 0.52, 0.7]))
    apart = [found(1, 0.1), found(2, 0.32, lightness=90)]
    assert sorted(ids_after(apart, *[[both]] * 15, apart)) == [1, 2]


def test_a_graphic_is_the_main_subject_only_when_alone():
    graphic = replace(found(1, 0.1, 0.3), graphic=True)
    assert ids_after([graphic]) == [1]
    assert ids_after([graphic], [graphic, found(2, 0.7, 0.002)]) == [2, 1]
