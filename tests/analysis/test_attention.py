"""Gaze, faces, text and people."""

import cv2
import numpy as np
import pytest
from footage import RATE, TRUTH, demo_images, noisy, room, with_ball
from presenters import caption
from scenes import centre, follow, ids, stage, talking

from streamsal import detect
from streamsal.core.geometry import covered, inside, overlap


@pytest.fixture(scope="module")
def interview():
    return list(zip(follow(demo_images()[200:]), TRUTH[200:], strict=True))


def test_the_sample_has_its_faces_and_text_in_every_frame(interview):
    for result, truth in interview:
        assert len(result.faces) == 2
        assert all(max(overlap(f.box, box) for f in result.faces) > 0.5 for box in truth["faces"])
    lines = [max(covered(t["text"][0], line.box) for line in r.text) for r, t in interview]
    assert min(lines) > 0.7 and np.mean(lines) > 0.95


def test_gaze_is_on_whoever_speaks(interview):
    for n in *range(20, 62), *range(90, len(interview)):
        result, truth = interview[n]
        speaker, listener = (inside(result.gaze, box).max() for box in truth["faces"])
        # Whoever has just stopped speaking keeps some of it for about a second.
        assert speaker == 1 and listener < (0.8 if 90 <= n < 97 else 0.6)
        assert result.gaze.shape == (360, 640) and result.gaze.dtype == np.float32


def test_boxes_of_faces_and_text_hold_still(interview):
    first = [result for result, _ in interview[:60]]
    assert all(len(result.text) == 1 for result in first)
    for boxes in [r.text[0].box for r in first], [r.faces[0].box for r in first]:
        assert np.abs(np.diff(boxes, axis=0)).mean() < 0.3


def test_lips_count_only_while_there_is_a_voice():
    """They take turns to move their lips, but only one of them is heard."""
    heard = [n // 8 % 2 for n in range(64)]
    images = [
        stage((195, 0, talking(n) * (1 - loud)), (445, 0, talking(n) * loud))
        for n, loud in enumerate(heard)
    ]
    tone = np.sin(np.arange(640)) / 4
    for speaker in 0, 1:
        last = follow(images, sounds=[tone * (loud == speaker) for loud in heard])[-1]
        assert last.faces[speaker].speaking > 2 * last.faces[1 - speaker].speaking
        assert inside(last.gaze, last.faces[speaker].box).max() == 1


def test_gaze_goes_to_the_one_of_two_that_moves():
    for mover in 0, 1:
        sways = [(12 * np.sin(n / 2) * mover, 12 * np.sin(n / 2) * (1 - mover)) for n in range(25)]
        images = [with_ball(with_ball(room(), int(460 + a)), int(180 + b)) for a, b in sways]
        halves = [half.sum() for half in np.hsplit(follow(images)[-1].gaze, 2)]
        assert halves[mover] > 1.5 * halves[1 - mover]


@pytest.mark.parametrize("start", [11, 13, 40])
def test_a_new_subtitle_or_face_is_noticed_within_a_fifth_of_a_second(start):
    before, after = stage((195, 0, 0)), stage((195, 0, 0), (470, 1, 0), text="Hello there")
    for changed, kind, count in (
        (after, "faces", 2),
        (stage((195, 0, 0), text="Yes, sir."), "text", 1),
    ):
        results = follow([before] * start + [changed] * 6, {"keyframes.interval": 60})
        assert len(getattr(results[start - 1], kind)) == count - 1
        assert len(getattr(results[start + RATE // 5], kind)) == count


def test_a_subtitle_stays_put_while_the_picture_pans_behind_it():
    images = [image.copy() for image in demo_images()[:30]]
    for image in images:
        truth = caption(image, "A fine day for flying", (320, 330), 24)
    results = follow(images)
    assert all(covered(truth, result.text[0].box) > 0.9 for result in results)
    assert np.ptp([result.text[0].box[0] for result in results]) <= 4
    assert all(overlap(r.objects[0].box, t["boxes"][0]) > 0.8 for r, t in zip(results, TRUTH))  # noqa: B905


def test_people_who_touch_are_an_object_each():
    result = detect(stage((235, 0, 0), (405, 1, 0)))
    left, right = sorted(result.objects, key=lambda found: found.box)
    assert [face.object for face in result.faces] == [left.id, right.id]
    assert not (left.mask & right.mask).any() and ((left.mask | right.mask) == result.mask).all()
    # The nearer person's shoulder reaches past the middle, and colour says whose it is.
    assert left.mask[330, 200] and right.mask[330, 312] and not left.mask[:, 360:].any()


def test_ids_survive_meeting_and_parting():
    gaps = np.interp(np.arange(70), [0, 25, 45, 69], [200, 75, 75, 200])
    results = follow([stage((320 - gap, 0, 0), (320 + gap, 1, 0)) for gap in gaps])
    owners = {tuple(face.object for face in result.faces) for result in results}
    assert len(ids(results)) == 2 and len(owners) == 1 and len(set(*owners)) == 2


def test_ids_survive_one_passing_in_front_of_another():
    results = follow([stage((520 - 6 * n, 0, 0), (120 + 6 * n, 1, 0)) for n in range(67)])
    first, last = ([face.object for face in results[n].faces] for n in (0, -1))
    assert first == last[::-1] and None not in first


def test_every_face_is_listed_whatever_the_limit_on_objects():
    [result] = follow([stage((195, 0, 0), (445, 1, 0))], {"objects.max_count": 1})
    assert sorted(face.object or 0 for face in result.faces) == [0, result.objects[0].id]


def test_a_scoreboard_is_text_and_not_the_main_subject():
    board = room()
    cv2.rectangle(board, (30, 30), (300, 110), (70, 20, 10), -1)
    caption(board, "HOME   21", (165, 52), 28), caption(board, "AWAY   17", (165, 88), 28)
    for result in follow([with_ball(board, 480 + n, 250, radius=28) for n in range(12)]):
        assert covered((100, 45, 230, 60), result.text[0].box) > 0.7
        assert abs(centre(result.objects[0].box) - 485) < 20


def test_still_counts_the_seconds_since_an_object_moved():
    random = np.random.default_rng(0)
    places = [150 + 6 * min(n, 15) for n in range(15 + 2 * RATE)]
    results = follow([noisy(with_ball(room(), x), random) for x in places])
    assert all(result.objects[0].still == 0 for result in results[:15])
    assert results[-1].objects[0].still == pytest.approx(2, abs=0.25)


def test_a_thing_that_the_camera_pans_past_is_still():
    wide = np.hstack([with_ball(room(), 420), room()[:, ::-1]])
    results = follow([wide[:, 4 * n : 4 * n + 640] for n in range(RATE + 1)])
    assert results[-1].objects[0].still == pytest.approx(1, abs=0.1)


def test_papers_gives_a_gaze_map_from_its_saliency():
    [result] = follow([with_ball(room(), 200)], preset="papers")
    y, x = np.unravel_index(result.gaze.argmax(), result.gaze.shape)
    assert result.gaze.max() == 1 and np.hypot(x - 200, y - 200) < 55
    assert result.faces == result.text == ()
