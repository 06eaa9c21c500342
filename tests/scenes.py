"""Drawn footage with people, speech and text in it."""

import numpy as np
from footage import RATE
from presenters import caption, presenter, studio
from render_demo import place

import streamsal


def stage(*people, text=None, scale=0.85, y=204):
    """A 640×360 frame. Each person is (x, look, how far the mouth is open), the nearest last."""
    image = studio(640, 360)
    for x, look, mouth in people:
        place(image, presenter(look, mouth), x, y, scale, 0)
    if text:
        caption(image, text, (320, 330), 24)
    return np.clip(image, 0, 255).astype(np.uint8)


def talking(index):
    return round(7 * abs(np.sin(index * 0.7) * np.cos(index * 0.23)))


def follow(images, settings=None, preset="default", sounds=None):
    detector = streamsal.Detector(streamsal.Config.preset(preset).with_values(settings or {}))
    return [
        detector.update(image, n / RATE, sounds and sounds[n]) for n, image in enumerate(images)
    ]


def ids(results):
    return {found.id for result in results for found in result.objects}


def centre(box):
    return (box[0] + box[2]) / 2
