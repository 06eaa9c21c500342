"""Boxes and points as users write them: in pixels of the upright frame, or in percent of it."""

import re
from dataclasses import dataclass

from streamsal.errors import UsageError

_NUMBER = r"\d{1,9}(?:\.\d*)?|\.\d+"
_COORDINATE = re.compile(rf"\s*({_NUMBER})\s*(%?)\s*")


@dataclass(frozen=True)
class Place:
    """A box or a point, whose coordinates take turns across and down."""

    text: str
    coordinates: tuple[tuple[float, bool], ...]  # each number, and whether it is in percent
    time: float = 0.0  # seconds

    def fractions(self, size: tuple[int, int]) -> list[float]:
        """Of a frame of `size`. They exceed 1 where the place reaches outside it."""
        return [
            value / (100 if percent else size[axis % 2])
            for axis, (value, percent) in enumerate(self.coordinates)
        ]

    def check(self, size: tuple[int, int]) -> None:
        """Refuses a place that holds nothing of a frame of `size`."""
        values, in_percent = zip(*self.coordinates, strict=True)
        if not any(in_percent) and 0 < max(values) <= 1:
            meant = ",".join(f"{100 * value:g}%" for value in values)
            raise UsageError(f"{self.text} is in pixels; for shares of the frame, write {meant}")
        left, top, *ends = self.fractions(size)
        if max(left, top) > 1 or (ends and (min(ends[0], 1) <= left or min(ends[1], 1) <= top)):
            raise UsageError(f"{self.text} lies outside the frame, which is {size[0]}×{size[1]}")


def parse_box(text: str) -> Place:
    """`left,top,right,bottom`."""
    found = _coordinates(text)
    if len(found) != 4:
        raise UsageError(
            "a box is left,top,right,bottom, from 0, in pixels or up to 100%, "
            f"such as 0,80%,100%,100%; not {text!r}"
        )
    if any(a[1] == b[1] and a[0] >= b[0] for a, b in zip(found[:2], found[2:], strict=True)):
        raise UsageError(f"the box {text} is empty: it is left,top,right,bottom, not a size")
    return Place(text, found)


def parse_point(text: str) -> Place:
    """`x,y` or `x,y@seconds`."""
    position, at, time = text.partition("@")
    found = _coordinates(position)
    if len(found) != 2 or (at and not re.fullmatch(_NUMBER, time.strip())):
        raise UsageError(
            "a point is X,Y or X,Y@SECONDS, from 0, in pixels or up to 100%, "
            f"such as 640,360@2.5; not {text!r}"
        )
    return Place(text, found, float(time or 0))


def _coordinates(text: str) -> tuple[tuple[float, bool], ...]:
    """Empty unless every one is well formed."""
    parts = [_COORDINATE.fullmatch(part) for part in text.split(",")]
    found = tuple((float(part[1]), bool(part[2])) for part in parts if part)
    fits = all(value <= 100 for value, percent in found if percent)
    return found if fits and len(found) == len(parts) else ()
