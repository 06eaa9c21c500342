"""--ignore, --protect and --follow."""

import cv2
import numpy as np
import pytest
from footage import room, with_ball
from scenes import centre, follow, stage

from streamsal import Config, Detector, UsageError


def two_balls(count=20):
    return [
        with_ball(with_ball(room(), 520, radius=35), 150 + 2 * n, radius=70) for n in range(count)
    ]


@pytest.mark.parametrize("preset", ["default", "papers"])
@pytest.mark.parametrize("box", ["0,0,320,360", "0%, 0%, 50%, 100%", [0, 0, 320, 360]])
def test_nothing_in_an_ignored_box_is_a_subject(preset, box):
    for result in follow(two_balls(4), {"focus.ignore": [box]}, preset):
        assert [round(centre(found.box), -1) for found in result.objects] == [520]
        assert not any(
            values[:, :320].any() for values in (result.mask, result.saliency, result.gaze)
        )
        assert result.gaze.max() == 1


def test_nothing_in_an_ignored_box_is_a_face_or_text():
    image = stage((195, 0, 0), (445, 1, 0), text="Words that do not matter")
    [result] = follow([image], {"focus.ignore": ["0,0,50%,100%", "0,84%,100%,100%"]})
    assert [centre(face.box) > 400 for face in result.faces] == [True] and not result.text


def test_what_happens_in_an_ignored_box_is_no_cut_and_no_work():
    random, images = np.random.default_rng(0), [with_ball(room(), 520) for _ in range(25)]
    for image in images:
        image[20:340, 20:400] = cv2.resize(random.integers(0, 255, (4, 4, 3), np.uint8), (380, 320))
    results = follow(images, {"focus.ignore": "10,10,410,350"})
    assert not any(result.cut for result in results) and not results[-1].keyframe


def test_ignoring_everything_leaves_nothing():
    [result] = follow(two_balls(1), {"focus.ignore": "0,0,100%,100%"})
    assert not result.objects and not result.gaze.any()


@pytest.mark.parametrize("preset", ["default", "fast"])
def test_a_followed_object_is_the_main_subject_from_its_time_on(preset):
    results = follow(two_balls(), {"focus.follow": "520,200@0.32", "objects.max_count": 1}, preset)
    assert [centre(r.objects[0].box) > 400 for r in results] == [False] * 8 + [True] * 12
    assert len({result.objects[0].id for result in results[8:]}) == 1


def test_following_ends_with_the_object():
    images = two_balls(5) + [with_ball(room(), 160, radius=70)] * 12
    results = follow(images, {"focus.follow": "520,200"})
    assert results[0].followed and not results[-1].followed
    assert centre(results[-1].objects[0].box) < 200


def test_a_click_chooses_in_a_picture_that_stands_still():
    detector, image = Detector(), stage((195, 0, 0), (445, 1, 0))
    for _ in range(30):
        result = detector.update(image)
    other = result.objects[1]
    detector.follow(centre(other.box), 300)
    assert detector.update(image).objects[0].id == other.id


def test_pointing_at_nothing_says_so(caplog):
    results = follow([with_ball(room(), 100 + n) for n in range(40)], {"focus.follow": "500,60"})
    assert "nothing to follow" in caplog.text and centre(results[-1].objects[0].box) < 200


@pytest.mark.parametrize(
    ("key", "text", "message"),
    [
        ("ignore", "1,2,3", "left,top,right,bottom"),
        ("ignore", "0,0,nan,10", "left,top,right,bottom"),
        ("protect", "-5,0,10,10", "from 0"),
        ("protect", "0,0,120%,10", "up to 100%"),
        ("ignore", "300,100,50,50", "is empty"),
        ("ignore", "700,0,800,50", "outside the frame, which is 640×360"),
        ("ignore", "0,0,.25,.1", "write 0%,0%,25%,10%"),
        ("follow", "0.5,0.5", "write 50%,50%"),
        ("follow", "10,10@soon", "X,Y@SECONDS"),
        ("follow", "10,900@5", "outside the frame"),
    ],
)
def test_a_bad_place_is_explained(key, text, message):
    with pytest.raises(UsageError, match=message):
        Detector(Config().with_values({f"focus.{key}": text})).update(room())


def test_a_box_that_sticks_out_is_cut_to_the_frame(caplog):
    [result] = follow([room()], {"focus.protect": "600,0,9999,50"})
    assert result.protected == ((600, 0, 640, 50),) and "is cut to it" in caplog.text
