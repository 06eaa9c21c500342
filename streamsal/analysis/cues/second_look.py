"""The network again, on a crop around each subject, where it sees finer detail and what moves."""

import cv2
import numpy as np

from streamsal.analysis.cues.cue import Cue, Stage
from streamsal.analysis.measure import MeasuredFrame, Measurer
from streamsal.analysis.pixels.motion import SURE_MOTION
from streamsal.analysis.shot import Shot
from streamsal.core.arrays import (
    Map,
    Mask,
)
from streamsal.core.geometry import WORKING_SCALE, Box, inside, overlap, size_of

_SUSPECTED = -2.0  # log-odds; a faint subject is the one that gains most from a closer look
_CONTEXT = 0.25  # around the subject, as a share of its mean side
_MIN_CONTEXT = 8  # cells
_MIN_CELLS = 4
_MIN_COMPANION = 0.2  # of the largest subject's area
_SAME_CROP = 0.3  # IoU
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
    suspects = (shot.cues.odds(-1) > _SUSPECTED) | (shot.motion > SURE_MOTION)
    for box in reversed(crops(suspects, settings.second_looks if frame.keyframe else 1)):
        left, top, right, bottom = (edge * WORKING_SCALE for edge in box)
        patch, crop = inside(odds, box), frame.prepared.image[top:bottom, left:right]
        closer = network.log_odds(crop, side, size_of(patch), photo, inside(shot.motion, box))
        patch += (closer - patch) * _feathered(box, odds.shape)
    return odds


def crops(suspects: Mask, most: int) -> list[Box]:
    """Boxes with some context around the largest blobs in a mask."""
    _, _, blobs, _ = cv2.connectedComponentsWithStats(suspects.view(np.uint8))
    blobs = blobs[1:][np.argsort(-blobs[1:, cv2.CC_STAT_AREA], kind="stable")]
    height, width = suspects.shape
    boxes: list[Box] = []
    for x, y, w, h, area in blobs.tolist():
        if len(boxes) == most or area < max(
            _MIN_COMPANION * blobs[0, cv2.CC_STAT_AREA], _MIN_CELLS
        ):
            break
        pad = max(round(_CONTEXT * (w + h) / 2), _MIN_CONTEXT)
        crop = max(x - pad, 0), max(y - pad, 0), min(x + w + pad, width), min(y + h + pad, height)
        if all(overlap(crop, other) < _SAME_CROP for other in boxes):
            boxes.append(crop)
    return boxes


def _feathered(box: Box, shape: tuple[int, ...]) -> Map:
    """Weights that fall off towards each side of the crop that is not the frame's own."""

    def ramp(start: int, end: int, limit: int) -> Map:
        cells = np.arange(start, end, dtype=np.float32)
        from_start = cells - start + (1 if start else _FEATHER)
        to_end = end - cells + (0 if end < limit else _FEATHER)
        return np.minimum(np.minimum(from_start, to_end) / _FEATHER, 1)

    return np.outer(ramp(box[1], box[3], shape[0]), ramp(box[0], box[2], shape[1]))


CUE = Cue("second_look", Stage.LOOK, measure, carried=True)
