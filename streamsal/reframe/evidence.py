"""What a plan goes by: a small summary of a frame, taken ten times a second."""

from dataclasses import dataclass, field
from functools import cache

import cv2
import numpy as np

from streamsal.core.arrays import Flags, Floats, FractionalBox, Map
from streamsal.core.geometry import Box, area_of, inside, size_of, to_pixels, within
from streamsal.core.smoothing import blend
from streamsal.results import Result

BEAT = 0.1  # seconds
_CELLS = (64, 48)
_CENTRED = 5.0
_FLATTENING = 0.65  # The gaze map is sharper than a crowd of viewers is.
# The share of interest that goes to the main subject's mask, the rest going to gaze.
_ALONE, _AMONG_FACES, _CHOSEN = 0.7, 0.05, 0.9
_SPEAKER = 0.5  # and the share that goes to someone who alone is speaking
_PROMINENT = 0.07  # of the height: a face that viewers would notice being sliced
_PEER = 0.65  # of the largest face; a smaller one is in the background
_CLOSE_UP = 0.12  # of the height: with such a face in view, text is only backdrop
_BACKDROP = 0.08
_SIDES = 0.11  # of the frame
_HEADLINE = 0.3  # of the width: a line this long counts in full
_SUBTITLE_TOP, _OFF_CENTRE, _SUBTITLE_SHAPE = 0.7, 0.07, 3
_VELOCITY_TIME = 0.2  # seconds


@dataclass
class Beat:
    """Boxes are rows of left, top, right and bottom, in pixels of the frame."""

    time: float
    active: Box
    interest: Map  # over `active`; it sums to 1
    faces: Floats
    face_weights: Floats  # 0 to 1: how much slicing each would matter
    text: Floats  # titles and slides
    text_weights: Floats  # 0 to 1: how much losing each would matter
    subtitles: Floats
    protected: Floats
    movers: dict[int, tuple[Floats, Floats]]  # by object id: its box, and pixels a second
    chosen: bool  # whether the user chose the subject
    rewards: dict[object, Floats] = field(default_factory=dict)  # by camera, once worked out


def beat_of(result: Result, previous: Beat | None) -> Beat:
    """`previous` is the last beat of the same shot."""
    active = result.maps.lit
    width, height = active[2] - active[0], active[3] - active[1]
    faces, lines = (_rows([each.box for each in found]) for found in (result.faces, result.text))
    tall = (faces[:, 3] - faces[:, 1]) / height
    is_subtitle = np.array([_is_subtitle(line, active) for line in lines], bool)
    text = lines[~is_subtitle]
    text_weights = np.minimum((text[:, 2] - text[:, 0]) / (_HEADLINE * width), 1) ** 3
    # Logos, clocks and hoardings keep to the sides; titles and slides come near the middle.
    middles = ((text[:, :2] + text[:, 2:]) / 2 - active[:2]) / (width, height)
    central = np.clip((0.5 - np.abs(middles - 0.5).max(axis=1)) / _SIDES - 1, _BACKDROP, 1)
    text_weights *= central
    if result.followed or (tall.max(initial=0) > _CLOSE_UP and text_weights.sum() < 2.5):
        text_weights *= _BACKDROP
    return Beat(
        result.time,
        active,
        _interest(result, tall > _PROMINENT, text[central < 0.5]),
        faces,
        np.minimum(tall / _PROMINENT, 1) ** 4
        * np.minimum(tall / tall.max(initial=1e-9) / _PEER, 1) ** 2,
        text,
        text_weights,
        lines[is_subtitle],
        _rows(list(result.protected)),
        _movers(result, previous),
        result.followed,
    )


def _rows(boxes: list[Box]) -> Floats:
    return np.array(boxes, float).reshape(-1, 4)


def _is_subtitle(line: FractionalBox, active: Box) -> bool:
    """Low, long and centred; or a ticker, which runs in from the side."""
    left, top, right, _ = within(line, np.array(active, float))
    is_long = line[2] - line[0] > _SUBTITLE_SHAPE * (line[3] - line[1])
    is_ticker = right > 0.99 and right - left > _HEADLINE and top > 0.85
    return bool(
        is_long and top > _SUBTITLE_TOP and (abs(left + right - 1) < 2 * _OFF_CENTRE or is_ticker)
    )


def _interest(result: Result, prominent: Flags, graphics: Floats) -> Map:
    def shares(values: Map) -> Map:
        small = cv2.resize(values, _CELLS, interpolation=cv2.INTER_AREA)
        return small / max(float(small.sum()), 1e-12)

    def cells(values: Map, box: Box) -> Map:
        place = within(np.divide(box, result.size * 2), result.maps.active)
        return inside(values, to_pixels(place, size_of(values)))

    def face_shares(box: Box) -> Map:
        blob = np.zeros(_CELLS[::-1], np.float32)
        cells(blob, box)[:] = 1
        return shares(blob)

    gaze = cv2.pow(result.maps.gaze(), _FLATTENING)
    for box in graphics:
        cells(gaze, box)[:] *= _BACKDROP
    interest = shares(shares(gaze) * _centre_bias(_CENTRED))
    faces = [face for face, large in zip(result.faces, prominent, strict=True) if large]
    if len(faces) > 1 and not result.followed:
        second, first = sorted(faces, key=lambda face: face.speaking)[-2:]
        lead = _SPEAKER * (first.speaking - second.speaking)
        interest += lead * (face_shares(first.box) - interest)
    if result.objects:
        main = result.objects[0]
        subject = shares((result.maps.owners == main.id).astype(np.float32))
        share = _AMONG_FACES if any(face.object != main.id for face in faces) else _ALONE
        # In a busy scene the main subject is only one of many things that are looked at.
        share *= area_of(main.box) / sum(area_of(found.box) for found in result.objects)
        for face in faces:
            if face.object == main.id and area_of(face.box) > 0.04 * area_of(main.box):
                subject = (subject + face_shares(face.box)) / 2  # A bust is framed by its head.
        interest += (_CHOSEN if result.followed else share) * (subject - interest)
    return interest


@cache
def _centre_bias(strength: float) -> Map:
    """Along the frame's width, which flattening took too much of."""
    return np.exp(-strength * np.linspace(-0.5, 0.5, _CELLS[0], dtype=np.float32) ** 2)


def _movers(result: Result, previous: Beat | None) -> dict[int, tuple[Floats, Floats]]:
    movers: dict[int, tuple[Floats, Floats]] = {}
    for found in result.objects:
        box = np.array(found.box, float)
        velocity: Floats = np.zeros(2)
        if previous and found.id in previous.movers:
            (before, velocity), elapsed = previous.movers[found.id], result.time - previous.time
            first, second = ((box - before) / max(elapsed, 1e-3)).reshape(2, 2)
            # Both edges must agree, or it has only changed shape; unless the frame holds one.
            agreed = np.median([first, second, np.zeros(2)], axis=0)
            held = (box[:2] <= 1) | (box[2:] >= np.subtract(result.size, 1))
            now = np.where(held, (first + second) / 2, agreed)
            velocity = velocity + blend(elapsed, _VELOCITY_TIME) * (now - velocity)
        movers[found.id] = box, velocity
    return movers
