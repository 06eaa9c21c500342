"""The plan, on drawn footage at 640×360, where a 9:16 crop is 202 wide."""

from fractions import Fraction
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from footage import RATE, TRUTH, demo_images, room, with_ball
from hypothesis import given
from hypothesis import strategies as st
from presenters import caption, presenter, studio
from render_demo import place
from scenes import centre, follow, stage, talking

from streamsal.config import Reframe
from streamsal.core.geometry import area_of, covered
from streamsal.reframe.plan import reframed
from streamsal.results import Text

FRAME = SimpleNamespace(pixel_aspect=Fraction(1), duration=Fraction(1, RATE))


def planned(results, layout="auto", live=False, aspect=Fraction(9, 16), **settings):
    pairs = ((FRAME, result) for result in results)
    pairs = reframed(pairs, aspect, layout, Reframe(**settings), live)
    return [result.panels for _, result in pairs]


def lefts(plan):
    return np.array([panels[0].from_[0] for panels in plan])


def most_shown(box, panels):
    return max(covered(box, panel.from_) for panel in panels)


@pytest.fixture(scope="module")
def talk():
    """The left one speaks for 3 s, and then the right one does."""
    turns = [int(n >= 3 * RATE) for n in range(6 * RATE)]
    return follow(
        stage((170, 0, talking(n) * (1 - turn)), (470, 1, talking(n) * turn))
        for n, turn in enumerate(turns)
    )


def slide(inset=False):
    image = np.full((360, 640, 3), (120, 60, 20), np.uint8)
    rows = ["Results of the third quarter", "Costs fell in every region", "Sales rose by a fifth"]
    boxes = [caption(image, text, (250, 80 + 70 * n), 28) for n, text in enumerate(rows)]
    if inset:
        image[220:350, 500:630] = cv2.resize(
            stage((320, 1, 0))[20:340, 160:480], (130, 130), interpolation=3
        )
    return image, boxes


@pytest.mark.parametrize("live", [False, True])
def test_it_holds_still_for_a_subject_that_sways_and_for_none(live):
    images = [with_ball(room(), 200 + int(8 * np.sin(n / 4))) for n in range(40)] + [room()] * 10
    assert len(set(planned(follow(images), "crop", live)[:40])) == 1
    assert set(lefts(planned(follow([room()] * 10), "crop", live))) == {219}


@pytest.mark.parametrize("live", [False, True])
def test_it_pans_gently_with_what_moves(live):
    places = [min(120 + 5 * max(n - 20, 0), 500) for n in range(110)]
    path = lefts(planned(follow([with_ball(room(), x, radius=40) for x in places]), "auto", live))
    assert all(
        left - 8 <= x - 40 and x + 40 <= left + 210 for left, x in zip(path, places, strict=True)
    )
    assert np.abs(np.diff(path, 2)).max() <= (8 if live else 3)
    assert path.max() - path[-1] <= (15 if live else 0)  # Live, it aims ahead and then settles.


@pytest.mark.parametrize("live", [False, True])
def test_a_crop_cuts_to_whoever_speaks_and_slices_no_face(talk, live):
    plan = planned(talk, "crop", live)
    [cut] = np.flatnonzero(np.diff(lefts(plan)))
    assert 2.5 < cut / RATE < (5.5 if live else 4.2)
    for n, (result, panels) in enumerate(zip(talk, plan, strict=True)):
        assert [most_shown(face.box, panels) for face in result.faces] == [n <= cut, n > cut]


def test_cuts_are_two_seconds_apart_however_fast_the_talk():
    turns = [n // 30 % 2 for n in range(150)]
    images = (
        stage((170, 0, talking(n) * (1 - t)), (470, 1, talking(n) * t)) for n, t in enumerate(turns)
    )
    cuts = np.flatnonzero(np.diff(lefts(planned(follow(images), "crop"))))
    assert np.diff(cuts, prepend=0).min(initial=150) >= 1.9 * RATE


@pytest.mark.parametrize(("layout", "live"), [("auto", False), ("auto", True), ("stack", False)])
def test_two_who_stay_put_are_stacked(talk, layout, live):
    [panels] = set(planned(talk, layout, live))
    assert [panel.to for panel in panels] == [(0, 0, 1, 0.5), (0, 0.5, 1, 1)]
    for panel, face, other in zip(panels, talk[0].faces, talk[0].faces[::-1], strict=True):
        assert covered(face.box, panel.from_) == 1 and covered(other.box, panel.from_) == 0


def test_a_room_of_people_is_shown_with_those_at_the_back():
    image = studio(640, 360)
    for n, (x, scale) in enumerate([(200, 0.33), (440, 0.33), (80, 0.5), (560, 0.5)]):
        place(image, presenter(n % 2, 0), x, 200, scale, 0)
    results = follow([np.clip(image, 0, 255).astype(np.uint8)] * 5)
    [panels] = set(planned(results))
    assert [most_shown(face.box, panels) for face in results[-1].faces] == [1] * 4
    assert sum(area_of(panel.to) for panel in panels) == 1


def test_a_stacked_panel_glides_after_someone_who_leans_out_of_it():
    places = [400 + min(max(n - 4 * RATE, 0) * 3, 150) for n in range(9 * RATE)]
    results = follow(stage((130, 0, 0), (x, 1, 0), scale=0.5) for x in places)
    for live in False, True:
        plan = planned(results, live=live)
        assert len({panels[0] for panels in plan}) == 1
        edges = np.array([panels[1].from_ for panels in plan])
        assert 0 < np.abs(np.diff(edges, axis=0)).max() <= 8
        assert [most_shown(face.box, plan[-1]) for face in results[-1].faces] == [1, 1]


@pytest.mark.parametrize(("live", "ahead"), [(True, 4), (False, 0.75), (False, 4)])
def test_a_title_that_comes_up_within_a_shot_is_soon_shown_whole(live, ahead):
    images = [stage() for _ in range(4 * RATE)]
    for image in images[RATE:]:
        title = caption(image, "A title that no crop can hold", (320, 170), 30)
    results = follow(images)
    found = next(result.frame for result in results if result.text)
    plan = planned(results, live=live, look_ahead=ahead)
    assert all(most_shown(title, panels) == 1 for panels in plan[found + RATE // 3 :])


def test_a_crop_keeps_its_edges_off_a_scoreboard_and_a_small_subject():
    image = with_ball(room(), 240, radius=20)
    score = caption(image, "HOME 2 AWAY 1", (105, 330), 18)
    [[panel]] = set(planned(follow([image] * 5), "crop"))
    assert not 0.1 < covered(score, panel.from_) < 0.9
    assert panel.from_[0] < 240 - 20 - 15 and panel.from_[2] > 240 + 20 + 15


def test_a_line_that_hugs_a_side_does_not_draw_the_crop_from_the_subject():
    results = follow([with_ball(room(), 400)] * 5)
    for result in results:
        result.text = (Text((10, 250, 205, 280)), Text((10, 150, 205, 180)))
    [[panel]] = set(planned(results, "crop"))
    assert covered(results[-1].objects[0].box, panel.from_) == 1


def test_a_crop_stays_on_a_face_that_is_too_large_for_it():
    results = follow([stage((420, 1, 0), scale=1.6, y=280)] * 5)
    [[panel]] = set(planned(results, "crop", aspect=Fraction(1, 3)))
    assert 0.5 < covered(results[-1].faces[0].box, panel.from_) < 1


def test_one_person_gets_one_crop_even_when_a_stack_is_asked_for():
    results = follow([stage((420, 1, 0))] * 5)
    for layout in "auto", "stack":
        [[panel]] = set(planned(results, layout))
        assert panel.to == (0, 0, 1, 1) and abs(centre(panel.from_) - 420) < 25


def test_subtitles_get_a_panel_and_the_others_keep_off_them():
    plan = planned(follow(demo_images()[200:]))
    for panels, truth in zip(plan, TRUTH[200:], strict=True):
        assert [covered(truth["text"][0], panel.from_) for panel in panels] == [0, 0, 1]
    assert len(set(plan)) == 1


def test_a_slide_is_shown_whole_and_its_speaker_below_it():
    image, lines = slide()
    [[panel]] = set(planned(follow([image] * 5)))
    assert all(covered(line, panel.from_) == 1 for line in lines)
    results = follow([slide(inset=True)[0]] * 5)
    [[whole, speaker]] = set(planned(results))
    assert whole.from_ == (0, 0, 640, 360) and covered(results[0].faces[0].box, speaker.from_) == 1
    assert covered(speaker.from_, (495, 215, 635, 355)) > 0.85


def test_it_stays_off_black_bars():
    images = [with_ball(room(), 250 + 5 * n, radius=30) for n in range(30)]
    for image in images:
        image[:, :219] = image[:, 421:] = 0
    for layout in "auto", "crop":
        assert all(
            covered(p.from_, (219, 0, 421, 360)) == 1 for [p] in planned(follow(images), layout)
        )


def test_the_user_steers_it():
    images = [stage((170, 0, talking(n)), (470, 1, 0)) for n in range(20)]
    for focus in {"follow": "470,300"}, {"ignore": "0,0,50%,100%"}, {"protect": "400,250,540,340"}:
        [panel] = planned(follow(images, {"focus": focus}), "crop")[-1]
        assert covered((420, 90, 520, 200), panel.from_) == 1
    zones = [(10, 10, 60, 50), (580, 300, 630, 350)]
    panels = planned(follow(images, {"focus.protect": zones}))[-1]
    assert all(most_shown(zone, panels) == 1 for zone in zones)


def test_a_wide_crop_of_a_tall_frame_leaves_headroom():
    tall = np.vstack([stage()[:200], stage((320, 1, 0)), stage((320, 1, 0))[-1:].repeat(200, 0)])[
        :, 120:520
    ]
    [result] = follow([tall])
    [[panel]] = planned([result], "crop", aspect=Fraction(16, 9))
    assert 15 < result.faces[0].box[1] - panel.from_[1] < 90


def test_live_holds_no_frame_back_and_a_file_only_so_many(talk):
    for live, most in (True, 0), (False, Reframe().look_ahead * RATE + 1):
        given = []
        pairs = (given.append(result) or (FRAME, result) for result in talk)
        for _, result in reframed(pairs, Fraction(1), "auto", Reframe(), live):
            assert given[-1].frame - result.frame <= most


@given(
    st.tuples(st.integers(1, 700), st.integers(1, 400)),
    st.fractions(Fraction(1, 50), Fraction(50), max_denominator=50),
    st.sampled_from(["auto", "crop", "fit", "stack"]),
    st.booleans(),
)
def test_any_shape_gives_sound_panels(size, aspect, layout, live):
    results = follow([cv2.resize(image, size) for image in demo_images()[198:204]])
    for panels in planned(results, layout, live, aspect):
        assert 0 < sum(area_of(panel.to) for panel in panels) <= 1.0001
        for panel in panels:
            assert covered(panel.from_, (0, 0, *size)) == 1 and covered(panel.to, (0, 0, 1, 1)) == 1
