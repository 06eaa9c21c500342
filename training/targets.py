"""What each head should give for a frame, as maps with a weight for each cell."""

import cv2
import numpy as np
from photos import SURE

STRIDE = 8
_GAZE_SIGMA = 0.8  # cells
_SMALLEST_FACE = 8  # pixels tall; smaller ones are unknown
_SMALLEST_TEXT = 5
_UNLABELLED = 0.6  # The weight of background, as real photos hold text that has no label.


def gaze_target(frame):
    """(2, h, w) at stride 8: the fixations' density, and 1 where viewers saw what we see."""
    height, width = (side // STRIDE for side in frame.image.shape[:2])
    if frame.fixations is None:
        return np.stack([np.zeros((height, width), "f4"), np.ones((height, width), "f4")])
    x, y, weight = frame.fixations.T
    fine = np.histogram2d(y, x, (2 * height, 2 * width), _extent(frame), weights=weight)[0]
    density = cv2.resize(cv2.GaussianBlur(fine, (0, 0), 2 * _GAZE_SIGMA), (width, height))
    seen = 1 - (_filled(frame.drawn + (-4, -4, 4, 4, 0), frame, STRIDE) > 0)
    density *= seen
    # A crop that few viewers looked into counts for less.
    return np.float32([density / max(density.sum(), 0.4 * weight.sum() / 4), seen])


def face_target(frame):
    """(7, h, w) at stride 8: closeness to a centre, which is 1 there; the four numbers of the
    box; the box's weight; and 1 where it is known whether there is a face."""
    height, width = (side // STRIDE for side in frame.image.shape[:2])
    target = np.zeros((7, height, width), np.float32)
    target[6] = 1
    y, x = np.mgrid[:height, :width] + 0.5
    for *box, score in frame.faces:
        left, top, right, bottom = np.divide(box, STRIDE)
        across, down, wide, tall = (
            (left + right) / 2,
            (top + bottom) / 2,
            right - left,
            bottom - top,
        )
        if right < 0 or left > width or bottom < 0 or top > height or min(wide, tall) <= 0:
            continue
        within = 0 <= across < width and 0 <= down < height
        if score < SURE or tall * STRIDE < _SMALLEST_FACE or not within:
            target[6, (abs(x - across) < wide / 2 + 0.5) & (abs(y - down) < tall / 2 + 0.5)] = 0
            continue
        side = (wide * tall) ** 0.5
        near = np.exp(-((x - across) ** 2 + (y - down) ** 2) / (2 * max(side / 5, 0.55) ** 2))
        near[int(down), int(across)] = 1
        own = near > np.maximum(target[0], 0.2)
        for plane, value in enumerate([(across - x) / side, (down - y) / side], 1):
            target[plane, own] = value[own]
        target[3, own], target[4, own] = np.log(wide), np.log(tall)
        target[5, own] = near[own] / max(near[own].sum(), 1)
        target[0] = np.maximum(target[0], near)
    return target


def text_target(frame):
    """(2, h, w) at stride 4: the share of each cell inside a line's box, and its weight."""
    boxes = np.vstack([frame.text, frame.drawn])
    sure = (boxes[:, 4] >= SURE) & (boxes[:, 3] - boxes[:, 1] >= _SMALLEST_TEXT)
    text, unknown = (_filled(boxes[chosen], frame, STRIDE // 2) for chosen in (sure, ~sure))
    return np.float32([text, np.where(text > 0, 1, _UNLABELLED * (unknown == 0))])


def _extent(frame):
    return [(0, side) for side in frame.image.shape[:2]]


def _filled(boxes, frame, stride):
    pixels = np.zeros(frame.image.shape[:2], np.uint8)
    for left, top, right, bottom in np.maximum(np.rint(boxes[:, :4]), 0).astype(int):
        pixels[top:bottom, left:right] = 255
    return (
        cv2.resize(pixels, None, fx=1 / stride, fy=1 / stride, interpolation=cv2.INTER_AREA) / 255
    )
