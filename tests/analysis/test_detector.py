import json

import cv2
import numpy as np
import pytest
from footage import TRUTH, demo_images, noisy, room, with_ball
from hypothesis import given
from hypothesis import strategies as st
from scenes import follow, ids

from streamsal import Config, Detector, UsageError, detect, qp_map
from streamsal.core.geometry import overlap, working_size


@pytest.mark.parametrize(("preset", "least"), [("default", 0.85), ("fast", 0.78)])
def test_accuracy_on_the_sample(preset, least):
    results = follow(demo_images(), preset=preset)
    pairs = list(zip(results, TRUTH, strict=True))
    assert np.mean([overlap(r.objects[0].box, t["boxes"][0]) for r, t in pairs[:200]]) > least
    people = [
        max(overlap(o.box, box) for o in r.objects) for r, t in pairs[200:] for box in t["boxes"]
    ]
    assert np.mean(people) > least
    assert np.mean([len(r.objects) == len(t["boxes"]) for r, t in pairs]) > 0.9
    assert [r.cut for r in results] == [t["cut"] for t in TRUTH]
    assert not ids(results[:100]) & ids(results[100:])


@pytest.mark.parametrize("preset", ["default", "papers"])
def test_an_off_centre_object_is_boxed_and_followed(preset):
    images = [cv2.circle(room(), (110 + 5 * n, 200), 55, (40, 40, 220), -1) for n in range(20)]
    results = follow(images, preset=preset)
    for n, result in enumerate(results):
        assert overlap(result.objects[0].box, (55 + 5 * n, 145, 166 + 5 * n, 256)) > 0.7
    assert len(ids(results)) == 1


@pytest.mark.parametrize("preset", ["default", "fast", "papers"])
@pytest.mark.parametrize(("level", "sigma"), [(0, 0), (128, 0), (200, 6), (30, 12)])
def test_a_wall_has_no_object(preset, level, sigma):
    random, wall = np.random.default_rng(0), np.full((360, 640, 3), level)
    results = follow([noisy(wall, random, sigma) for _ in range(8)], preset=preset)
    assert not ids(results) and not any(result.cut for result in results)
    assert not results[-1].mask.any() and not qp_map(results[-1]).any()


@pytest.mark.parametrize("skip", [True, False])
def test_a_still_subject_has_a_still_box(skip):
    random = np.random.default_rng(0)
    config = {"keyframes.skip_unchanged": skip}
    results = follow([noisy(demo_images()[40], random) for _ in range(40)], config)
    assert len(ids(results)) == 1
    assert np.abs(np.diff([r.objects[0].box for r in results], axis=0)).mean() <= 0.25


def test_a_fast_subject_is_not_trailed():
    results = follow([with_ball(room(), 80 + 14 * n) for n in range(30)])
    lag = [80 + 14 * n - np.mean(r.objects[0].box[::2]) for n, r in enumerate(results)]
    assert abs(np.mean(lag[5:])) < 4


def test_an_id_survives_passing_behind_something():
    images = [with_ball(room(), 150 + 9 * n, radius=45) for n in range(40)]
    for image in images:
        image[:, 260:380] = room()[:, 260:380]
    results = follow(images)
    assert not results[19].objects
    assert results[0].objects[0].id == results[-1].objects[0].id


def test_a_still_subject_stays_while_another_moves():
    scene = with_ball(room(), 530, colour=(200, 90, 20))
    assert len(follow([with_ball(scene, 80 + 6 * n) for n in range(35)])[-1].objects) == 2


def test_a_newcomer_does_not_wait_for_the_next_keyframe():
    config = {"keyframes.interval": 60}
    results = follow([with_ball(room(), -100 + 10 * n) for n in range(20)], config)
    assert not results[0].objects
    assert overlap(results[-1].objects[0].box, detect(results[-1].image).objects[0].box) > 0.8


def test_losing_the_subject_forces_a_keyframe():
    config = {"keyframes.interval": 60}
    results = follow([with_ball(room(), 200 + n) for n in range(4)] + [room()] * 6, config)
    assert any(result.keyframe for result in results[4:])
    assert not results[-1].objects


@pytest.mark.parametrize("preset", ["default", "papers"])
@pytest.mark.parametrize("stage", ["bayes.enabled", "regions.grow"])
def test_each_stage_changes_the_masks(preset, stage):
    runs = [follow(demo_images()[40:48], {stage: on}, preset) for on in (True, False)]
    assert any((a.mask != b.mask).any() for a, b in zip(*runs, strict=True))


def test_masks_follow_edges_at_full_size():
    image = with_ball(room(1080, 1920), 700, 500, 260)
    truth = cv2.circle(np.zeros((1080, 1920), np.uint8), (700, 500), 260, 1, -1) > 0
    mask = Detector().update(image).mask
    assert (mask & truth).sum() / (mask | truth).sum() > 0.97


def test_black_bars_are_not_scene():
    plain = detect(demo_images()[30])
    barred = detect(np.pad(demo_images()[30], [(140, 140), (0, 0), (0, 0)]))
    assert overlap(np.subtract(barred.objects[0].box, (0, 140) * 2), plain.objects[0].box) > 0.85
    assert not barred.saliency[:130].any()


@given(
    st.lists(st.tuples(st.integers(1, 700), st.integers(1, 300)), min_size=1, max_size=2),
    st.sampled_from([(), (1,), (3,), (4,)]),
    st.sampled_from([np.uint8, np.uint16, np.float32, np.float64]),
    st.sampled_from([1, 3, 9, 400]),
    st.sampled_from(["default", "fast", "papers"]),
    st.booleans(),
)
def test_any_image_gives_a_sound_result(sizes, channels, kind, detail, preset, flipped):
    random, detector = np.random.default_rng(detail), Detector(Config.preset(preset))
    for width, height in sizes:
        values = cv2.resize(random.random((detail, detail, *channels)), (width, height))
        top = np.iinfo(kind).max if np.dtype(kind).kind == "u" else 1
        for shift in range(3):
            image = (np.roll(values, shift, 1).reshape(height, width, *channels) * top).astype(kind)
            result = detector.update(image[::-1, ::-1] if flipped else image)
            json.dumps(result.to_dict(), allow_nan=False)
            for found in result.objects:
                left, top_edge, right, bottom = found.box
                assert 0 <= left < right <= width and 0 <= top_edge < bottom <= height
                assert 0 <= found.score <= 1
        assert result.mask.shape == result.saliency.shape == result.gaze.shape == (height, width)
        assert np.isfinite(result.maps.saliency).all() and result.gaze.max() == 1
        assert qp_map(result).shape == (-(-height // 16), -(-width // 16))


@given(st.integers(1, 16000), st.integers(1, 16000), st.sampled_from([64, 80, 120, 176]))
def test_a_working_size_is_its_own_working_size(width, height, side):
    size = working_size((width, height), side)
    assert working_size(size, side) == size


@pytest.mark.parametrize(
    "image",
    [
        None,
        np.zeros((0, 4, 3), "u1"),
        np.zeros((4, 4, 2), "u1"),
        np.zeros((4, 4), int),
        np.full((4, 4), 200.0),
        np.zeros((1, 20000), "u1"),
    ],
)
def test_bad_images_are_refused(image):
    with pytest.raises(UsageError):
        Detector().update(image)
