"""The network again, on a crop around each subject, where it sees finer detail and what moves."""

import cv2

from streamsal.analysis.crops import crops, feathered, input_side, with_context
from streamsal.analysis.cues.cue import Cue, Stage
from streamsal.analysis.measure import MeasuredFrame, Measurer
from streamsal.analysis.pixels.motion import SURE_MOTION
from streamsal.analysis.shot import Shot
from streamsal.config import Prior
from streamsal.core.arrays import Map
from streamsal.core.geometry import Box, area_of, inside, overlap, size_of, to_working

_SUSPECTED = -2.0  # log-odds; a faint subject is the one that gains most from a closer look
_CLOSER = 1.02  # times the scale of the whole frame's look
_BUSY = 0.08  # mean leftover motion
_KEPT_FOR = 1.0  # seconds
_SAME_PLACE = 0.8  # IoU


def measure(frame: MeasuredFrame, shot: Shot, measurer: Measurer) -> Map:
    """Log-odds. Outside the crops, they are those of the last view of the whole frame."""
    network, settings = measurer.network, measurer.config.prior
    assert network
    carried = shot.cues["second_look"].copy()
    if frame.keyframe:
        shot.cues["second_look"] = shot.cues["network"]
    odds = shot.cues["second_look"]
    shot.crops = {box: time for box, time in shot.crops.items() if shot.time - time < _KEPT_FOR}
    for rank, box in reversed(list(enumerate(_boxes(frame, shot, measurer)))):
        patch, closer = inside(odds, box), inside(carried, box)
        if not _still_holds(box, closer, shot):
            brief = rank > 0 or not frame.keyframe
            side = input_side(box, odds.size, settings.second_look_size, brief)
            closer = network.log_odds(
                inside(frame.prepared.image, to_working(box)),
                settings.photo_size if measurer.photo else side,
                size_of(patch),
                inside(shot.motion, box),
            )
            if not frame.prepared.new_shot:  # The first look has no motion to go by.
                shot.crops[box] = shot.time
        patch += (closer - patch) * feathered(box, odds.shape)
    return odds


def _boxes(frame: MeasuredFrame, shot: Shot, measurer: Measurer) -> list[Box]:
    """The main subject's first."""
    settings = measurer.config.prior
    # What the network misses in the whole frame, it may accept once it is told that it moves.
    suspects = (shot.cues.odds(without="bayes") > _SUSPECTED) | (shot.motion > SURE_MOTION)
    boxes = crops(suspects, settings.second_looks if frame.keyframe else 1)
    boxes = [box for box in boxes if measurer.photo or _adds_something(box, shot.motion, settings)]
    if chosen := shot.chosen_cells():
        return [with_context(chosen, suspects.shape), *boxes[: len(boxes) - 1]]
    return boxes


def _adds_something(box: Box, motion: Map, settings: Prior) -> bool:
    """A look at a large subject is no closer than the whole frame's, and can add only motion."""
    whole = settings.size if settings.model else settings.frame_size
    closer = settings.second_look_size / whole * (motion.size / area_of(box)) ** 0.5
    return closer > _CLOSER or cv2.mean(inside(motion, box))[0] > _BUSY


def _still_holds(box: Box, carried: Map, shot: Shot) -> bool:
    """Whether a recent look found a subject here, which the flow has followed well since."""
    return (
        shot.steady
        and any(overlap(box, earlier) > _SAME_PLACE for earlier in shot.crops)
        and bool(carried.max() > 0)
    )


CUE = Cue("second_look", Stage.LOOK, measure, carried=True)
