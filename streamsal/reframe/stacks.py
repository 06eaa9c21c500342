"""Layouts of two panels: people who stay in their places, or a slide and its speaker."""

from collections.abc import Sequence

import numpy as np

from streamsal.core.arrays import Floats
from streamsal.core.geometry import Box, covered
from streamsal.reframe.evidence import Beat
from streamsal.reframe.framing import heads, interest_in, shown, sliced_faces
from streamsal.results import Panel, Target

_PRESENT = 0.6  # of the beats
_MOST_PEOPLE = 4
_COMPANION = 0.68  # of the largest face's height
_EQUAL, _NOTICED = 0.8, 0.2  # Someone smaller than this, and less looked at, is a bystander.
_FACES_TALL = (4.2, 3.5, 2.9, 2.4, 2.0)  # a panel's height in faces, the best first
_CLOSEST = 0.33  # of the frame's height; any closer is a blur
_EYE_LINE = 0.4
_DOUBLED, _TRESPASS, _OFF_CENTRE, _TIGHT = 0.6, 0.6, 0.5, 0.03
_ANY_FACE = 0.6  # A panel that stays put has time to avoid even a face on a poster.
_SLIDE_TEXT = 1.5  # lines
_INSET_FACE = 0.25  # of the height, at most


def people_panels(
    beats: Sequence[Beat], bounds: Box, shape: float, needed: bool
) -> tuple[Panel, ...]:
    """One panel for the people on the left and one for those on the right, or none."""
    people = _seated(beats)
    if needed:
        people = people[:2]
    elif len(people):
        looks = np.array(
            [[interest_in(b, person[None, :4]) for person in people] for b in beats[::5]]
        ).mean(axis=0)
        people = people[(people[:, 4] > _EQUAL * people[0, 4]) | (looks > _NOTICED * looks.max())]
    if not 2 <= len(people) <= _MOST_PEOPLE or (beats[0].chosen and not needed):
        return ()
    span = people[:, 2:4].max(axis=0) - people[:, :2].min(axis=0)
    if not needed and span[0] < shape * (bounds[3] - bounds[1]) and shape <= 1:
        return ()  # One crop holds them all.
    people = people[np.argsort(people[:, 0])]
    targets: list[Target] = (
        [(0, 0, 1, 0.5), (0, 0.5, 1, 1)] if shape <= 1 else [(0, 0, 0.5, 1), (0.5, 0, 1, 1)]
    )
    half = shape * 2 if shape <= 1 else shape / 2
    options = [
        [
            _best_view(people[:n], people[n:], bounds, half, beats),
            _best_view(people[n:], people[:n], bounds, half, beats),
        ]
        for n in range(1, len(people))
    ]
    best = min(options, key=lambda pair: pair[0][0] + pair[1][0])
    if (
        not needed
        and shown(people[:, :4], np.array([view for _, view in best], float)).min(axis=0).max()
        > 0.5
    ):
        return ()  # Both panels would show the same person.
    return tuple(Panel(view, to) for (_, view), to in zip(best, targets, strict=True))


def slide_panels(beats: Sequence[Beat], bounds: Box, shape: float) -> tuple[Panel, ...]:
    """The whole slide with its speaker below it, or none."""
    people, (width, height) = _seated(beats), np.subtract(bounds[2:], bounds[:2])
    slide = shape * height / width  # its share of the output's height
    has_text = np.mean([beat.text_weights.sum() for beat in beats]) >= _SLIDE_TEXT / 2
    if len(people) != 1 or not has_text or slide > 0.6 or people[0, 4] > _INSET_FACE * height:
        return ()
    speaker = min(1 - slide, shape)  # no taller than square, as insets are not
    _, view = _best_view(people, people[:0], bounds, shape / speaker, beats, _FACES_TALL[-2:], 0)
    top = (1 - slide - speaker) / 2
    return Panel(bounds, (0, top, 1, top + slide)), Panel(view, (0, top + slide, 1, 1 - top))


def _seated(beats: Sequence[Beat]) -> Floats:
    """Rows of the box that a head stays in and its face's height, largest first."""
    places: list[list[Floats]] = []
    for beat in beats[::2]:
        for head, face, weight in zip(heads(beat), beat.faces, beat.face_weights, strict=True):
            if weight > 0.5:
                row = np.append(head, face[3] - face[1])
                same = next((rows for rows in places if covered(head, rows[0][:4]) > 0.4), None)
                places.append([row]) if same is None else same.append(row)
    stayed = [np.array(rows) for rows in places if len(rows) >= _PRESENT * len(beats[::2])]
    people = np.array(
        [[*r[:, :2].min(axis=0), *r[:, 2:4].max(axis=0), np.median(r[:, 4])] for r in stayed]
    ).reshape(-1, 5)
    people = people[np.argsort(-people[:, 4], kind="stable")]
    return people[people[:, 4] >= _COMPANION * people[:, 4].max(initial=0)]


def _best_view(
    own: Floats,
    others: Floats,
    bounds: Box,
    shape: float,
    beats: Sequence[Beat],
    heights: Sequence[float] = _FACES_TALL,
    closest: float = _CLOSEST,
) -> tuple[float, Box]:
    """The cost and the box of the view that frames `own` people best, and leaves `others` out."""
    start, end = own[:, :2].min(axis=0), own[:, 2:4].max(axis=0)
    room = np.subtract(bounds[2:], bounds[:2])
    least = max(1.08 * (end[0] - start[0]) / shape, 1.08 * (end[1] - start[1]), closest * room[1])
    views, costs = [], []
    for rank, faces in enumerate(heights):
        height = min(max(faces * own[:, 4].max(), least), room[1], room[0] / shape)
        size = np.rint([height * shape, height])
        ideal = (start + end) / 2 - size * (0.5, _EYE_LINE)
        ideal[1] = min(ideal[1], start[1] - 0.02 * height)
        for shift in np.linspace(-0.3, 0.3, 13):
            corner = np.rint(np.clip(ideal + (shift * size[0], 0), bounds[:2], bounds[2:] - size))
            views.append([*corner, *corner + size])
            costs.append(_TIGHT * rank + _OFF_CENTRE * abs(corner[0] - ideal[0]) / size[0])
    table = np.array(views)
    seen = shown(others[:, :4], table)
    total = costs + 3 * (1 - shown(own[:, :4], table)).sum(axis=1)
    total += (_DOUBLED * np.minimum(seen * 5, 1) + np.minimum(seen, 1 - seen)).sum(axis=1)
    total += (
        np.mean([sliced_faces(beat, table, _ANY_FACE).sum(axis=1) for beat in beats[::5]], axis=0)
        / 2
    )
    for other in others:  # Stay on our own side of the gap, where a split screen has its seam.
        middle = (other[0] + end[0]) / 2 if other[0] > start[0] else (other[2] + start[0]) / 2
        beyond = table[:, 2] - middle if other[0] > start[0] else middle - table[:, 0]
        total += _TRESPASS * np.maximum(beyond, 0) / (table[:, 2] - table[:, 0])
    left, top, right, bottom = table[total.argmin()].astype(int).tolist()
    return float(total.min()), (left, top, right, bottom)
