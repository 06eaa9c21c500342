"""What a plan goes by: a small summary of a frame, taken ten times a second."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from streamsal.core.arrays import Flags, Floats, FractionalBox, Map
from streamsal.core.geometry import Box, area_of, inside, size_of, to_pixels, within
from streamsal.core.smoothing import blend
from streamsal.results import Result

BEAT = 0.1  # seconds
_CELLS = (64, 48)
_FLATTENING = 0.65  # The gaze map is sharper than a crowd of viewers is.
# Flattening takes too much of the liking for the middle, along the frame's width.
_CENTRE_BIAS = np.exp(-5 * np.linspace(-0.5, 0.5, _CELLS[0], dtype=np.float32) ** 2)
# The share of interest that goes to the main subject's mask, the rest going to gaze.
_ALONE, _AMONG_FACES, _CHOSEN = 0.75, 0.05, 0.9
_SPEAKER = 0.5  # and the share that goes to someone who alone is speaking
_EVERYONE = 0.15  # and the share that the faces of a group have between them
_GROUP = 2.5  # faces, by weight
_BUST = 0.04  # of an object's box: with a face this large, it is framed by its head
_PROMINENT = 0.07  # of the height: a face that viewers would notice being sliced
EQUAL = 0.8  # of the largest face; one this large is as near
_PEER = 0.65  # of the largest face; a smaller one is in the background
_CLOSE_UP = 0.12  # of the height: with such a face in view, text is only backdrop
_SLIDE = 2.5  # lines, which matter even beside a close-up
_BACKDROP = 0.08  # the weight of text that is only that
_SIDES = 0.11  # of the frame
_HUGGING = 0.03  # of the width: a line this near a side, and short of the middle, is a graphic
_CORNER = 0.3, 0.2  # of the width and the height
_HEADLINE = 0.3  # of the width: a line this long counts in full
_SUBTITLE_TOP, _TICKER_TOP, _OFF_CENTRE = 0.7, 0.85, 0.07  # of the frame
_SUBTITLE_SHAPE = 3  # times as wide as tall, at least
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
    badges: Floats  # the text of each corner as one box: a scoreboard or a logo
    subtitles: Floats
    protected: Floats
    movers: dict[int, tuple[Floats, Floats]]  # by object id: its box, and pixels a second
    chosen: bool  # whether the user chose the subject
    rewards: dict[object, Floats] = field(default_factory=dict)  # by camera, once worked out


def beat_of(result: Result, previous: Beat | None) -> Beat:
    """`previous` is the last beat of the same shot."""
    active = result.maps.lit
    origin, size = np.array(active[:2]), np.subtract(active[2:], active[:2])
    faces, lines = (_rows([each.box for each in found]) for found in (result.faces, result.text))
    tall = (faces[:, 3] - faces[:, 1]) / size[1]
    peers = np.minimum(tall / tall.max(initial=1e-9) / _PEER, 1)
    face_weights = np.minimum(tall / _PROMINENT, 1) ** 4 * peers**2

    is_subtitle = np.array([_is_subtitle(line, active) for line in lines], bool)
    text = lines[~is_subtitle]
    # Logos, clocks and hoardings keep to the sides; titles and slides come near the middle.
    middles = ((text[:, :2] + text[:, 2:]) / 2 - origin) / size
    central = np.clip((0.5 - np.abs(middles - 0.5).max(axis=1)) / _SIDES - 1, _BACKDROP, 1)
    margins = np.abs(text[:, ::2] - active[::2]) / size[0]
    central[(margins.min(axis=1) < _HUGGING) & (margins.max(axis=1) > 0.5)] = _BACKDROP
    text_weights = central * np.minimum((text[:, 2] - text[:, 0]) / (_HEADLINE * size[0]), 1) ** 3
    if result.followed or (tall.max(initial=0) > _CLOSE_UP and text_weights.sum() < _SLIDE):
        text_weights *= _BACKDROP

    return Beat(
        time=result.time,
        active=active,
        interest=_interest(result, tall > _PROMINENT, face_weights, text[central < 0.5]),
        faces=faces,
        face_weights=face_weights,
        text=text,
        text_weights=text_weights,
        badges=_badges(text, active),
        subtitles=lines[is_subtitle],
        protected=_rows(list(result.protected)),
        movers=_movers(result, previous),
        chosen=result.followed,
    )


def around(boxes: Floats) -> Floats:
    """The least box that holds all of `boxes`."""
    return np.concatenate([boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)])


def _rows(boxes: list[Box]) -> Floats:
    return np.array(boxes, float).reshape(-1, 4)


def _is_subtitle(line: FractionalBox, active: Box) -> bool:
    """Low, long and centred; or a ticker, which runs in from the side."""
    left, top, right, _ = within(line, np.array(active, float))
    is_long = line[2] - line[0] > _SUBTITLE_SHAPE * (line[3] - line[1])
    is_ticker = right > 0.99 and right - left > _HEADLINE and top > _TICKER_TOP
    return bool(
        is_long and top > _SUBTITLE_TOP and (abs(left + right - 1) < 2 * _OFF_CENTRE or is_ticker)
    )


def _badges(text: Floats, active: Box) -> Floats:
    if not len(text):
        return text
    reach = np.subtract(active[2:], active[:2]) * _CORNER
    left, top = (text[:, 2:] < active[:2] + reach).T
    right, bottom = (text[:, :2] > active[2:] - reach).T
    corners = left & top, left & bottom, right & top, right & bottom
    return np.array([around(text[held]) for held in corners if held.any()]).reshape(-1, 4)


def _interest(result: Result, prominent: Flags, weights: Floats, graphics: Floats) -> Map:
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

    if not (result.objects or result.faces or result.text):  # Gaze is then only a guess.
        return shares(np.tile(_CENTRE_BIAS, (_CELLS[1], 1)))
    gaze = cv2.pow(result.maps.gaze(), _FLATTENING)
    for box in graphics:
        cells(gaze, box)[:] *= _BACKDROP
    interest = shares(shares(gaze) * _CENTRE_BIAS)
    if _is_group(result, weights):  # Viewers visit every face, though gaze favours the middle ones.
        everyone = sum(w * face_shares(f.box) for f, w in zip(result.faces, weights, strict=True))
        interest += _EVERYONE * (everyone / weights.sum() - interest)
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
            if face.object == main.id and area_of(face.box) > _BUST * area_of(main.box):
                subject = (subject + face_shares(face.box)) / 2
        interest += (_CHOSEN if result.followed else share) * (subject - interest)
    return interest


def _is_group(result: Result, weights: Floats) -> bool:
    """Several faces, of which none stands well in front."""
    heights = sorted(face.box[3] - face.box[1] for face in result.faces)
    return bool(weights.sum() > _GROUP and heights[-2] > EQUAL * heights[-1])


def _movers(result: Result, previous: Beat | None) -> dict[int, tuple[Floats, Floats]]:
    movers: dict[int, tuple[Floats, Floats]] = {}
    for found in result.objects:
        box = np.array(found.box, float)
        velocity: Floats = np.zeros(2)
        if previous and found.id in previous.movers:
            (before, velocity), elapsed = previous.movers[found.id], result.time - previous.time
            first, second = ((box - before) / max(elapsed, 1e-3)).reshape(2, 2)
            # Both edges must agree, or it has only changed shape; unless the frame holds one.
            agreed = np.clip(0, np.minimum(first, second), np.maximum(first, second))
            held = (box[:2] <= 1) | (box[2:] >= np.subtract(result.size, 1))
            now = np.where(held, (first + second) / 2, agreed)
            velocity = velocity + blend(elapsed, _VELOCITY_TIME) * (now - velocity)
        movers[found.id] = box, velocity
    return movers
