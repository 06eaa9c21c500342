from dataclasses import replace

import pytest
from footage import room, with_ball
from scenes import follow

from streamsal import Config, qp_map
from streamsal.results import Panel
from streamsal.roi.holding import HeldMap

WHOLE = [Panel((0, 0, 640, 360), (0, 0, 1, 1))]


def test_a_map_is_held_briefly_while_nothing_moves():
    held, results = HeldMap(Config().roi), follow([with_ball(room(), 200)] * 9)
    maps = [held.of(result, WHOLE, result.size) for result in results]
    assert 2 < len({id(each) for each in maps}) < 5


def test_a_moving_subject_gets_a_new_map_in_every_frame():
    held = HeldMap(Config().roi)
    for result in follow([with_ball(room(), 150 + 20 * n) for n in range(9)]):
        assert (held.of(result, WHOLE, result.size) == qp_map(result)).all()


@pytest.mark.parametrize(
    ("changes", "panels"),
    [
        ({"keyframe": True}, WHOLE),
        ({"objects": ()}, WHOLE),
        ({}, [Panel((40, 0, 640, 360), (0, 0, 1, 1))]),
    ],
)
def test_a_keyframe_a_lost_subject_or_a_pan_ends_the_hold(changes, panels):
    held, (first, second) = HeldMap(Config().roi), follow([with_ball(room(), 200)] * 2)
    before = held.of(first, WHOLE, first.size)
    assert held.of(second, WHOLE, first.size) is before
    assert held.of(replace(second, **changes), panels, first.size) is not before
