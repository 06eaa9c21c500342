"""Where a second look is taken, and how finely. Boxes are in cells."""

import cv2
import numpy as np

from streamsal.core.arrays import Map, Mask
from streamsal.core.geometry import Box, area_of, overlap

_CONTEXT = 0.2  # around the subject, as a share of its mean side
_MIN_CONTEXT = 8  # cells
_MIN_CELLS = 4
_MIN_COMPANION = 0.2  # of the largest subject's area
_SAME_CROP = 0.3  # IoU
_USUAL_CROP = 0.2  # of the frame
_COARSEST, _BRIEF, _FINEST = 0.82, 0.91, 1.18  # times the usual side
_FEATHER = 4  # cells


def crops(suspects: Mask, most: int) -> list[Box]:
    """Boxes with some context around the largest blobs in a mask, largest first."""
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
        crop = with_context((x, y, x + w, y + h), suspects.shape)
        if all(overlap(crop, other) < _SAME_CROP for other in boxes):
            boxes.append(crop)
    return boxes


def with_context(box: Box, shape: tuple[int, ...]) -> Box:
    left, top, right, bottom = box
    pad = max(round(_CONTEXT * (right - left + bottom - top) / 2), _MIN_CONTEXT)
    return (
        max(left - pad, 0),
        max(top - pad, 0),
        min(right + pad, shape[1]),
        min(bottom + pad, shape[0]),
    )


def input_side(box: Box, cells: int, usual: int, brief: bool) -> int:
    """A small crop has few pixels to show, and leaves the time to a large one."""
    scale = (area_of(box) / cells / _USUAL_CROP) ** 0.5
    return round(usual * min(max(scale, _COARSEST), _BRIEF if brief else _FINEST))


def feathered(box: Box, shape: tuple[int, ...]) -> Map:
    """Weights that fall off towards each side of the crop that is not the frame's own."""

    def ramp(start: int, end: int, limit: int) -> Map:
        cells = np.arange(start, end, dtype=np.float32)
        from_start = cells - start + (1 if start else _FEATHER)
        to_end = end - cells + (0 if end < limit else _FEATHER)
        return np.minimum(np.minimum(from_start, to_end) / _FEATHER, 1)

    return np.outer(ramp(box[1], box[3], shape[0]), ramp(box[0], box[2], shape[1]))
