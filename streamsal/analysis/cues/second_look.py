"""The network again, on a crop around each subject, where it sees finer detail and what moves."""

import cv2
import numpy as np

from streamsal.analysis.cues.cue import Cue, Stage
from streamsal.analysis.measure import MeasuredFrame, Measurer
from streamsal.analysis.pixels.motion import SURE_MOTION
from streamsal.analysis.shot import Shot
from streamsal.config import Prior
from streamsal.core.arrays import Map, Mask
from streamsal.core.geometry import Box, area_of, inside, overlap, size_of, to_working

_SUSPECTED = -2.0  # log-odds; a faint subject is the one that gains most from a closer look
_CONTEXT = 0.25  # around the subject, as a share of its mean side
_MIN_CONTEXT = 8  # cells
_MIN_CELLS = 4
_MIN_COMPANION = 0.2  # of the largest subject's area
_SAME_CROP = 0.3  # IoU
_CLOSER = 1.2  # times the scale of the whole frame's look
_BUSY = 0.08  # mean leftover motion
_FEATHER = 4  # cells


def measure(frame: MeasuredFrame, shot: Shot, measurer: Measurer) -> Map:
    """Log-odds. Outside the crops, they are those of the last view of the whole frame."""
    network, settings, photo = measurer.network, measurer.config.prior, measurer.photo
    assert network
    if frame.keyframe:
        shot.cues["second_look"] = shot.cues["network"]
    odds, side = (
        shot.cues["second_look"],
        settings.photo_size if photo else settings.second_look_size,
    )
    # What the network misses in the whole frame, it may accept once it is told that it moves.
    suspects = (shot.cues.odds(without="bayes") > _SUSPECTED) | (shot.motion > SURE_MOTION)
    boxes = crops(suspects, settings.second_looks if frame.keyframe else 1)
    boxes = [box for box in boxes if photo or _adds_something(box, shot.motion, side, settings)]
    if chosen := shot.chosen_cells():
        boxes = [_with_context(chosen, suspects.shape), *boxes[: len(boxes) - 1]]
    for box in reversed(boxes):
        patch, crop = inside(odds, box), inside(frame.prepared.image, to_working(box))
        closer = network.log_odds(crop, side, size_of(patch), inside(shot.motion, box))
        patch += (closer - patch) * _feathered(box, odds.shape)
    return odds


def crops(suspects: Mask, most: int) -> list[Box]:
    """Boxes with some context around the largest blobs in a mask."""
    outlines, _ = cv2.findContours(
        suspects.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE
    )
    # An outline runs through the middle of its cells, so it leaves out half of each.
    blobs = [
        (cv2.contourArea(each) + len(each) / 2 + 1, cv2.boundingRect(each)) for each in outlines
    ]
    blobs.sort(reverse=True)
    boxes: list[Box] = []
    for area, (x, y, w, h) in blobs:
        if len(boxes) == most or area < max(_MIN_COMPANION * blobs[0][0], _MIN_CELLS):
            break
        crop = _with_context((x, y, x + w, y + h), suspects.shape)
        if all(overlap(crop, other) < _SAME_CROP for other in boxes):
            boxes.append(crop)
    return boxes


def _adds_something(box: Box, motion: Map, side: int, settings: Prior) -> bool:
    """A look at a large subject is no closer than the whole frame's, and can add only motion."""
    whole = settings.size if settings.model else settings.frame_size
    closer = side / whole * (motion.size / area_of(box)) ** 0.5
    return closer > _CLOSER or cv2.mean(inside(motion, box))[0] > _BUSY


def _with_context(box: Box, shape: tuple[int, ...]) -> Box:
    left, top, right, bottom = box
    pad = max(round(_CONTEXT * (right - left + bottom - top) / 2), _MIN_CONTEXT)
    return (
        max(left - pad, 0),
        max(top - pad, 0),
        min(right + pad, shape[1]),
        min(bottom + pad, shape[0]),
    )


def _feathered(box: Box, shape: tuple[int, ...]) -> Map:
    """Weights that fall off towards each side of the crop that is not the frame's own."""

    def ramp(start: int, end: int, limit: int) -> Map:
        cells = np.arange(start, end, dtype=np.float32)
        from_start = cells - start + (1 if start else _FEATHER)
        to_end = end - cells + (0 if end < limit else _FEATHER)
        return np.minimum(np.minimum(from_start, to_end) / _FEATHER, 1)

    return np.outer(ramp(box[1], box[3], shape[0]), ramp(box[0], box[2], shape[1]))


CUE = Cue("second_look", Stage.LOOK, measure, carried=True)
