"""Batches of examples, as tensors: crops with a subject, and whole frames with every label."""

import cv2
import numpy as np
import torch
from network import GREY, SPREAD
from targets import face_target, gaze_target, text_target

CROPS, FRAMES, MASKED_FRAMES = 16, 7, 4
# Width and height.
_SIZES = [
    (192, 192),
    (224, 128),
    (192, 160),
    (160, 192),
    (160, 160),
    (128, 160),
    (160, 128),
    (256, 192),
]
_FRAME_SIZES = [(384, 224)] * 8 + [(320, 256)] * 3 + [(224, 384)]
_MOVING_SHARE = 0.5


def _stacked(arrays):
    return torch.from_numpy(np.stack(list(arrays)))


def _with_motion(image, motion=None):
    pixels = cv2.cvtColor(image, cv2.COLOR_BGR2BGRA)
    size = image.shape[1::-1]
    pixels[..., 3] = (
        0 if motion is None else cv2.resize(cv2.convertScaleAbs(motion, alpha=255), size)
    )
    return pixels


def normalised(pixels):
    """The trunk's input, from bytes of shape (count, h, w, 4)."""
    return (pixels.permute(0, 3, 1, 2).float() - GREY) / SPREAD


def draw_crops(source):
    size, odds = source.pick(_SIZES), [1 - _MOVING_SHARE, _MOVING_SHARE]
    kinds = source.random.choice([source.draw, source.draw_moving], CROPS, p=odds)
    images, masks, motion = zip(*(draw(size) for draw in kinds), strict=True)
    return {"crops": _stacked(map(_with_motion, images, motion)), "crop masks": _stacked(masks)}


def draw_both(source):
    size = source.pick(_FRAME_SIZES)
    frames = [source.draw_frame(size, n < MASKED_FRAMES) for n in range(FRAMES)]
    return draw_crops(source) | {
        "frames": _stacked(_with_motion(frame.image) for frame in frames),
        "frame masks": _stacked(frame.mask for frame in frames[:MASKED_FRAMES]),
        "gaze": _stacked(map(gaze_target, frames)),
        "faces": _stacked(map(face_target, frames)),
        "text": _stacked(map(text_target, frames)),
    }
