"""Layouts of two panels: people who stay in their places, or a slide and its speaker."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import TypeAlias

import numpy as np

from streamsal.core.arrays import Floats
from streamsal.core.geometry import Box
from streamsal.reframe.evidence import Beat, around
from streamsal.reframe.framing import shown, sliced_faces
from streamsal.reframe.seating import Person, foreground, noticed, places_of, seated
from streamsal.results import Panel, Target

Stack: TypeAlias = tuple[Panel, ...]

_ABOVE_AND_BELOW: tuple[Target, Target] = (0, 0, 1, 0.5), (0, 0.5, 1, 1)
_SIDE_BY_SIDE: tuple[Target, Target] = (0, 0, 0.5, 1), (0.5, 0, 1, 1)
_MOST_PEOPLE = 4
_SHOWN = 0.5  # of a head, for a panel to count as showing it

_FACES_TALL = (4.2, 3.5, 2.9, 2.4, 2.0)  # a panel's height in faces, the best first
_CLOSEST = 0.33  # of the frame's height; any closer is a blur
_ROOMY = 1.08  # times the box around its people, at least
_EYE_LINE, _HEADROOM = 0.4, 0.02  # of the panel's height
_SHIFTS = np.linspace(-0.3, 0.3, 13)  # of its width

# What a panel costs, for each whole one of these:
_TIGHT = 0.03  # a step down `_FACES_TALL`
_OFF_CENTRE = 0.5  # its width, between its middle and its people's
_CUT_OFF = 3.0  # one of its people, outside it
_DOUBLED = 0.6  # one of the other panel's, of whom as much as a `_GLIMPSE` is inside it
_TRESPASS = 0.6  # its width, past the middle of the gap, where a split screen has its seam
_SLICED = 0.5  # a fault of framing
_GLIMPSE = 0.2
_ANY_FACE = 0.6  # A panel that stays put has time to avoid even a face on a poster.

_SLIDE_TEXT = 0.75  # lines
_TALLEST_SLIDE = 0.6  # of the output's height
_INSET_FACE = 0.25  # of the frame's height, at most


@dataclass(frozen=True)
class _Framer:
    """Frames people in panels of one shape."""

    beats: Sequence[Beat]
    bounds: Box
    shape: float
    heights: Sequence[float] = _FACES_TALL
    closest: float = _CLOSEST

    def best(self, own: Sequence[Person], others: Sequence[Person] = ()) -> tuple[float, Box]:
        """The cost and the box of the view that frames `own` best, and leaves `others` out."""
        group = around(places_of(own))
        views, costs = self._around(group, max(person.face for person in own))
        costs += _CUT_OFF * (1 - shown(places_of(own), views)).sum(axis=1)
        seen = shown(places_of(others), views)
        costs += (_DOUBLED * np.minimum(seen / _GLIMPSE, 1) + np.minimum(seen, 1 - seen)).sum(
            axis=1
        )
        sliced = [sliced_faces(beat, views, _ANY_FACE).sum(axis=1) for beat in self.beats[::5]]
        costs += _SLICED * np.mean(sliced, axis=0)
        for left, _, right, _ in places_of(others):
            if left > group[0]:
                beyond = views[:, 2] - (group[2] + left) / 2
            else:
                beyond = (right + group[0]) / 2 - views[:, 0]
            costs += _TRESPASS * np.maximum(beyond, 0) / (views[:, 2] - views[:, 0])
        return float(costs.min()), _box(views[costs.argmin()])

    def _around(self, group: Floats, face: float) -> tuple[Floats, Floats]:
        start, end, low, high = group[:2], group[2:], self.bounds[:2], self.bounds[2:]
        room, span = np.subtract(high, low), _ROOMY * (end - start)
        least = max(span[0] / self.shape, span[1], self.closest * room[1])
        views, costs = [], []
        for rank, faces in enumerate(self.heights):
            height = min(max(faces * face, least), room[1], room[0] / self.shape)
            size = np.rint([height * self.shape, height])
            ideal = (start + end) / 2 - size * (0.5, _EYE_LINE)
            ideal[1] = min(ideal[1], start[1] - _HEADROOM * height)
            corners = np.rint(np.clip(ideal + np.outer(_SHIFTS, (size[0], 0)), low, high - size))
            views.append(np.hstack([corners, corners + size]))
            costs.append(_TIGHT * rank + _OFF_CENTRE * np.abs(corners[:, 0] - ideal[0]) / size[0])
        return np.vstack(views), np.concatenate(costs)


def people_stacks(beats: Sequence[Beat], bounds: Box, shape: float) -> Iterator[Stack]:
    """Those worth considering: of the people in front, and of all who are looked at."""
    if beats[0].chosen:
        return
    people = seated(beats)
    front, everyone = noticed(foreground(people)), noticed(people)
    if len(front) < 2:
        return  # Those behind a lone speaker are an audience.
    for group in [front] if everyone == front else [front, everyone]:
        if len(group) <= _MOST_PEOPLE and not _fit_one_crop(group, bounds, shape):
            stack = _stacked(group, beats, bounds, shape)
            if shown(places_of(group), views_of(stack)).min(axis=0).max() <= _SHOWN:  # None twice.
                yield stack


def pair_stack(beats: Sequence[Beat], bounds: Box, shape: float) -> Stack:
    """Of the two most prominent people, however well that suits them; empty with fewer."""
    pair = foreground(seated(beats))[:2]
    return _stacked(pair, beats, bounds, shape) if len(pair) == 2 else ()


def mended(stack: Stack, beats: Sequence[Beat], bounds: Box, shape: float) -> Stack:
    """The same people in each panel, and any panel that no longer holds its own moved, or widened,
    until it does."""
    people = noticed(seated(beats))
    seen = shown(places_of(people), views_of(stack))
    panels = []
    for panel, here, there in zip(stack, seen, seen[::-1], strict=True):
        is_own = here > there
        if (here[is_own] < 1).any():
            own, others = list(compress(people, is_own)), list(compress(people, ~is_own))
            height = (panel.from_[3] - panel.from_[1]) / (bounds[3] - bounds[1])
            framer = _Framer(beats, bounds, _half(shape), closest=height)
            panel = Panel(framer.best(own, others)[1], panel.to)
        panels.append(panel)
    return tuple(panels)


def between(start: Stack, end: Stack, share: float) -> Stack:
    """`share` of the way through a glide, which eases in and out."""
    eased, first = share * share * (3 - 2 * share), views_of(start)
    views = np.rint(first + eased * (views_of(end) - first))
    return tuple(Panel(_box(view), panel.to) for panel, view in zip(end, views, strict=True))


def slide_stack(beats: Sequence[Beat], bounds: Box, shape: float) -> Stack:
    """The whole slide with its speaker below it, or none."""
    width, height = np.subtract(bounds[2:], bounds[:2])
    slide = shape * height / width  # its share of the output's height
    if slide > _TALLEST_SLIDE or np.mean([b.text_weights.sum() for b in beats]) < _SLIDE_TEXT:
        return ()
    people = foreground(seated(beats))
    if len(people) != 1 or people[0].face > _INSET_FACE * height:
        return ()
    speaker = min(1 - slide, shape)  # no taller than square, as insets are not
    _, view = _Framer(beats, bounds, shape / speaker, _FACES_TALL[-2:], 0).best(people)
    top = (1 - slide - speaker) / 2
    return (
        Panel(bounds, (0, top, 1, top + slide)),
        Panel(view, (0, top + slide, 1, 1 - top)),
    )


def views_of(stack: Stack) -> Floats:
    return np.array([panel.from_ for panel in stack], float)


def _stacked(people: Sequence[Person], beats: Sequence[Beat], bounds: Box, shape: float) -> Stack:
    """One panel for the people on the left, and one for those on the right."""
    people = sorted(people, key=lambda person: person.place[0])
    framer = _Framer(beats, bounds, _half(shape))
    splits = [
        (framer.best(people[:n], people[n:]), framer.best(people[n:], people[:n]))
        for n in range(1, len(people))
    ]
    best = min(splits, key=lambda views: sum(cost for cost, _ in views))
    targets = _ABOVE_AND_BELOW if shape <= 1 else _SIDE_BY_SIDE
    return tuple(Panel(view, to) for (_, view), to in zip(best, targets, strict=True))


def _half(shape: float) -> float:
    return shape * 2 if shape <= 1 else shape / 2


def _fit_one_crop(people: Sequence[Person], bounds: Box, shape: float) -> bool:
    left, _, right, _ = around(places_of(people))
    return shape <= 1 and right - left < shape * (bounds[3] - bounds[1])


def _box(view: Floats) -> Box:
    left, top, right, bottom = view.astype(int).tolist()
    return left, top, right, bottom
