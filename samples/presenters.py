"""Two drawn presenters in a studio, for the demo clip and for tests that need faces."""

from functools import cache

import cv2
import numpy as np

SIDE = 400  # of a sprite, whose centre is on the chest
FACE = np.array([147, 62, 253, 198])  # its box in the sprite
# Skin, hair and jacket, in BGR.
LOOKS = [
    ((140, 170, 225), (30, 45, 80), (60, 50, 170)),
    ((85, 115, 165), (22, 20, 24), (130, 85, 35)),
]


def _shape(centre, axes, softness=1.0, tilt=0, arc=(0, 360), line=-1):
    """An ellipse as opacity from 0 to 1."""
    drawn = cv2.ellipse(np.zeros((SIDE, SIDE), np.float32), centre, axes, tilt, *arc, 1, line)
    return cv2.GaussianBlur(drawn, (0, 0), softness)[..., None]


@cache
def presenter(look, mouth=0):
    """A BGRA sprite, with opacity from 0 to 1. `mouth` is how far it is open, from 0 to 8."""
    skin, hair, jacket = (np.float32(colour) for colour in LOOKS[look])
    sprite = np.zeros((SIDE, SIDE, 4), np.float32)
    sprite[..., :3] = jacket

    def paint(colour, opacity, solid=False):
        sprite[..., :3] += opacity * (np.float32(colour) - sprite[..., :3])
        if solid:
            sprite[..., 3:] = np.maximum(sprite[..., 3:], opacity)

    paint(hair, _shape((200, 105 if look else 135), (64, 72) if look else (76, 105)), True)
    body = np.maximum(_shape((200, 300), (132, 72)), _shape((200, 400), (140, 150)))
    paint(jacket, body, True)
    paint(jacket * 0.55, body * (1 - _shape((190, 330), (95, 130), 22)))
    paint((235, 235, 230), _shape((200, 232), (34, 85)) * body)
    paint(skin * 0.8, _shape((200, 205), (27, 45)), True)
    head = np.maximum(_shape((200, 118), (53, 62)), _shape((200, 142), (45, 58)))
    for side in -1, 1:
        paint(skin * 0.82, _shape((200 + 53 * side, 132), (7, 15)), True)
    paint(skin * 0.45, _shape((200, 198), (26, 12), 5) * 0.7)
    paint(skin, head, True)
    paint(skin * 0.62, head * (1 - _shape((196, 128), (42, 64), 9)))
    paint(hair, _shape((192, 62), (56, 27), 1.5, -10) * sprite[..., 3:])
    for side in -1, 1:
        eye = 200 + 22 * side, 120
        paint(skin * 0.6, _shape((eye[0], 118), (16, 10), 4) * 0.8)
        paint((215, 220, 225), _shape(eye, (10, 4), 0.8))
        paint((35, 35, 45), _shape(eye, (5, 5), 0.8))
        paint((25, 25, 35), _shape((eye[0], 121), (11, 6), 0.8, 0, (180, 360), 2))
        paint(hair, _shape((eye[0], 109), (15, 5), 1.2, 0, (190, 350), 3))
        paint(skin * 0.45, _shape((200 + 7 * side, 151), (4, 2), 1.2))
        paint(skin * 0.72, _shape((200 + 10 * side, 142), (3, 12), 2.5, -12 * side) * 0.7)
    paint(np.minimum(skin * 1.12, 255), _shape((199, 136), (4, 13), 2))
    paint(skin * (0.62, 0.55, 0.8), _shape((200, 170 + mouth // 2), (18, 6 + mouth)))
    paint((30, 25, 55), _shape((200, 170 + mouth // 2), (16, 1 + mouth), 0.8))
    return sprite


def studio(width, height):
    """A lit, panelled wall, as float32 BGR."""
    y, x = np.mgrid[:height, :width] / np.float32([height, width])[:, None, None]
    light = 0.55 + 0.45 * np.exp(-((x - 0.5) ** 2 + (y - 0.3) ** 2) * 3) + 0.03 * np.cos(x * 44)
    return np.float32(light[..., None] * (190, 200, 200))


def caption(image, text, centre, size):
    """Writes white letters with a dark rim on a BGR image, and returns their box."""
    font, ink = cv2.FontFace("sans"), np.zeros(image.shape[:2], np.uint8)
    width = cv2.getTextSize((0, 0), text, (0, 0), font, size, 600)[2]
    cv2.putText(ink, text, (centre[0] - width // 2, centre[1] + size // 3), (255,), font, size, 600)
    for cover, level in (cv2.dilate(ink, np.ones((5, 5), np.uint8)), 15), (ink, 255):
        image[:] = image + cover[..., None] / 255 * (level - np.float32(image))
    left, top, wide, tall = cv2.boundingRect(ink)
    return [left, top, left + wide, top + tall]
