import cv2
import numpy as np
import pytest
from footage import demo_images, noisy, room, with_ball

from streamsal.analysis.prepare.frames import ArrayFrame
from streamsal.analysis.prepare.guide import Guide
from streamsal.analysis.prepare.schedule import Scheduler
from streamsal.config import Focus, Keyframes


def prepared(images, rate=25):
    scheduler = Scheduler(Keyframes(notice=0.2), 120, Guide(Focus()))
    return [scheduler.prepare(ArrayFrame(image, n, n / rate)) for n, image in enumerate(images)]


@pytest.mark.parametrize(("rate", "gap"), [(25, 5), (60, 12)])
def test_keyframes_follow_source_time(rate, gap):
    found = [n for n, frame in enumerate(prepared(demo_images()[:40], rate)) if frame.keyframe]
    assert found[0] == 0 and found[1] < gap  # The second comes as soon as anything is new.
    assert set(np.diff(found[1:])) == {gap}


def test_a_cut_is_a_fresh_keyframe():
    made = prepared(demo_images()[3:])
    assert [n for n, frame in enumerate(made) if frame.cut] == [97, 197]
    assert made[97].keyframe and made[97].new_shot


@pytest.mark.parametrize(("gain", "lift"), [(0.4, 0), (1.8, 0), (1, 110), (3, 60), (0, 255)])
@pytest.mark.parametrize("frames", [1, 10])
def test_a_flash_or_a_change_of_exposure_is_no_cut(gain, lift, frames):
    images = demo_images()[:16]
    images[5 : 5 + frames] = [
        cv2.convertScaleAbs(i, None, gain, lift) for i in images[5 : 5 + frames]
    ]
    assert not any(frame.cut for frame in prepared(images))


def test_a_still_image_is_analysed_until_it_settles():
    random = np.random.default_rng(0)
    made = prepared([noisy(room(), random) for _ in range(25)])
    assert not made[5].unchanged and made[-1].unchanged


@pytest.mark.parametrize(("rate", "analysed"), [(30, 24), (60, 12)])
def test_motion_is_followed_about_30_times_a_second_at_most(rate, analysed):
    scheduler = Scheduler(Keyframes(60, 60), 120, Guide(Focus()))
    frames = (ArrayFrame(with_ball(room(), 100 + 15 * n), n, n / rate) for n in range(24))
    assert sum(not scheduler.prepare(frame).resting for frame in frames) == analysed


def test_a_change_just_before_a_long_gap_still_gets_its_keyframe():
    scheduler, before = Scheduler(Keyframes(0.4), 120, Guide(Focus())), room(270, 480)
    after = cv2.circle(before.copy(), (99, 99), 20, (0, 0, 200), -1)
    made = [
        scheduler.prepare(ArrayFrame(image, 0, time))
        for image, time in [(before, 0), (before, 0.4), (after, 0.44), (after, 2), (after, 3)]
    ]
    assert [frame.keyframe for frame in made] == [True, True, False, True, False]


def test_bars_are_found_but_the_dark_around_a_subject_is_not():
    barred = np.pad(room(270, 640), [(45, 45), (0, 0), (0, 0)])
    np.testing.assert_allclose(prepared([barred])[0].active, [0, 0.125, 1, 0.875], atol=0.012)
    night = cv2.circle(np.zeros((360, 640, 3), np.uint8), (320, 180), 90, (90, 200, 250), -1)
    assert prepared([night])[0].active.tolist() == [0, 0, 1, 1]
