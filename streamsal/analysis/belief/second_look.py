"""The network again, on a crop around each subject, where it sees finer detail and what moves."""

import cv2
import numpy as np

from streamsal.analysis.saliency.prior import Network
from streamsal.core.geometry import PICTURE_SCALE, Array, Box, inside, overlap, size_of

_CONTEXT = 0.25  # around the subject, as a share of its mean side
_MIN_CONTEXT = 8  # cells
_MIN_COMPANION = 0.2  # of the largest subject's area
_FEATHER = 4  # cells


def look_again(
    network: Network, picture: Array, motion: Array, box: Box, side: int, photo: bool, odds: Array
) -> None:
    """Redoes `odds`, a map on the grid like `motion`, inside `box`."""
    left, top, right, bottom = (edge * PICTURE_SCALE for edge in box)
    patch, crop = inside(odds, box), picture[top:bottom, left:right]
    closer = network.log_odds(crop, side, size_of(patch), photo, inside(motion, box))
    patch += (closer - patch) * _feathered(box, odds.shape)


def crops(suspects: Array, most: int) -> list[Box]:
    """Boxes with some context around the largest blobs in a mask."""
    _, _, blobs, _ = cv2.connectedComponentsWithStats(suspects.view(np.uint8))
    blobs = blobs[1:][np.argsort(-blobs[1:, cv2.CC_STAT_AREA], kind="stable")]
    height, width = suspects.shape
    boxes: list[Box] = []
    for x, y, w, h, area in blobs.tolist():
        if len(boxes) == most or area < max(_MIN_COMPANION * blobs[0, cv2.CC_STAT_AREA], 4):
            break
        pad = max(round(_CONTEXT * (w + h) / 2), _MIN_CONTEXT)
        crop = max(x - pad, 0), max(y - pad, 0), min(x + w + pad, width), min(y + h + pad, height)
        if all(overlap(crop, other) < 0.3 for other in boxes):
            boxes.append(crop)
    return boxes


def _feathered(box: Box, shape: tuple[int, ...]) -> Array:
    """Weights that fall off towards each side of the crop that is not the frame's own."""

    def ramp(start: int, end: int, limit: int) -> Array:
        cells = np.arange(start, end, dtype=np.float32)
        from_start = cells - start + (1 if start else _FEATHER)
        to_end = end - cells + (0 if end < limit else _FEATHER)
        return np.minimum(np.minimum(from_start, to_end) / _FEATHER, 1)

    return np.outer(ramp(box[1], box[3], shape[0]), ramp(box[0], box[2], shape[1]))
