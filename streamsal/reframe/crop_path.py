"""Panels read back from JSON Lines that a person may have edited."""

import json
import logging
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

from streamsal.core.geometry import MAX_SIDE, Size
from streamsal.errors import UsageError, cause
from streamsal.media.frame import Frame
from streamsal.reframe.layouts import WHOLE, crop_size
from streamsal.results import Panel, Result, Target

_MOST_PANELS = 16
_PLAIN_RATIO = 16  # the largest second number of a ratio that anyone asks for, as in 9:16


class _Part(NamedTuple):
    """A panel, by its corner and size so that a pan keeps the size through rounding."""

    view: tuple[float, float, float, float]  # left, top, width, height
    to: Target


class CropPath:
    """Between two lines the panels glide, or hold if their number or their places differ."""

    def __init__(self, path: Path) -> None:
        self._path, self._has_panels = path, False
        try:
            lines = path.read_text("utf-8-sig").splitlines()
        except UnicodeError:
            raise UsageError(f"{path}: not UTF-8 text, which JSON Lines must be") from None
        except OSError as error:
            raise UsageError(f"{path}: {cause(error)}") from None
        keys: dict[int, list[_Part]] = {}
        overruled = []
        for number, line in ((n, line) for n, line in enumerate(lines, 1) if line.strip()):
            place = f"{path}, line {number}"
            frame, crop, panels = _parsed(line, place)
            if (parts := panels or crop) and keys.setdefault(frame, parts) != parts:
                raise UsageError(f"{place}: frame {frame} has another crop too")
            self._has_panels |= bool(panels)
            if crop and panels and crop[0].view != panels[0].view:
                overruled.append(place)
        if not keys:
            raise UsageError(f"{path}: no line has a crop; write one with --reframe and --jsonl")
        if overruled:
            logging.getLogger(__name__).warning(
                '%s%s: "crop" differs from "panels", and is ignored. To use it, delete "panels".',
                overruled[0],
                f", and {len(overruled) - 1} more" if overruled[1:] else "",
            )
        self._frames = sorted(keys)
        self._keys = [keys[frame] for frame in self._frames]

    def output_size(self, frame: Frame) -> Size:
        """That of the first crop; or, with panels, the largest crop of the shape they imply."""
        if not self._has_panels:
            left, top, right, bottom = self._panels(frame.index, frame.size)[0].from_
            return right - left, bottom - top
        parts = [part for key in self._keys for part in key]
        for (_, _, width, height), to in parts:
            fits = width <= frame.size[0] and height <= frame.size[1]
            if to == WHOLE and fits and min(frame.size[0] - width, frame.size[1] - height) < 2:
                return round(width), round(height)
        (_, _, width, height), to = max(parts, key=lambda part: min(part.view[2:]))
        shape = Fraction(width / (to[2] - to[0]) * (to[3] - to[1]) / height) * frame.pixel_aspect
        # Whole pixels only come near the ratio that was asked for.
        plain = shape.limit_denominator(_PLAIN_RATIO)
        shape = plain if abs(plain / shape - 1) < 1.5 / width + 1.5 / height else shape
        return crop_size(frame.size, float(shape / frame.pixel_aspect) or 1.0)

    def apply(self, pairs: Iterable[tuple[Frame, Result]]) -> Iterator[tuple[Frame, Result]]:
        for frame, result in pairs:
            result.panels = self._panels(result.frame, result.size)
            yield frame, result

    def _panels(self, frame: int, size: Size) -> tuple[Panel, ...]:
        at = bisect_right(self._frames, frame)
        first, last = max(at - 1, 0), min(at, len(self._frames) - 1)
        before, after, share = self._keys[first], self._keys[last], 0.0
        if first != last and [part.to for part in before] == [part.to for part in after]:
            share = (frame - self._frames[first]) / (self._frames[last] - self._frames[first])
        panels = []
        for start, end in zip(before, after if share else before, strict=True):
            left, top, width, height = (
                round(a + (b - a) * share) for a, b in zip(start.view, end.view, strict=True)
            )
            if width > size[0] or height > size[1]:
                raise UsageError(
                    f"{self._path}: the crop of frame {frame} is {width}×{height}, "
                    f"larger than the frame, {size[0]}×{size[1]}"
                )
            left, top = min(max(left, 0), size[0] - width), min(max(top, 0), size[1] - height)
            panels.append(Panel((left, top, left + width, top + height), start.to))
        return tuple(panels)


def _parsed(line: str, place: str) -> tuple[int, list[_Part], list[_Part]]:
    """The line's frame, its crop and its panels. Either list may be empty."""
    try:
        entry = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{place}: not JSON ({getattr(error, 'msg', 'too large')})") from None
    frame: Any = entry.get("frame") if isinstance(entry, dict) else None
    if type(frame) not in (int, float) or abs(frame) > 2**53 or frame % 1:
        raise UsageError(f'{place}: each line needs a whole number as its "frame"')
    crop, panels = entry.get("crop"), entry.get("panels")
    panels = [] if panels is None else panels
    listed = isinstance(panels, list) and all(isinstance(panel, dict) for panel in panels)
    if not listed or len(panels) > _MOST_PANELS:
        raise UsageError(
            f'{place}: "panels" must list up to {_MOST_PANELS} of {{"from": [...], "to": [...]}}'
        )
    return (
        int(frame),
        [] if crop is None else [_Part(_view(crop, f'{place}: "crop"'), WHOLE)],
        [
            _Part(_view(each.get("from"), f'{place}: "from"'), _target(each.get("to"), place))
            for each in panels
        ],
    )


def _view(box: Any, name: str) -> tuple[float, float, float, float]:
    if not _is_box(box, -2 * MAX_SIDE, 2 * MAX_SIDE, 1):
        raise UsageError(f"{name} must be [left, top, right, bottom], not {box}")
    return box[0], box[1], box[2] - box[0], box[3] - box[1]


def _target(box: Any, place: str) -> Target:
    if not _is_box(box, 0, 1, 1 / MAX_SIDE):
        raise UsageError(f'{place}: "to" must be [left, top, right, bottom] from 0 to 1, not {box}')
    return float(box[0]), float(box[1]), float(box[2]), float(box[3])


def _is_box(box: Any, low: int, high: int, least: float) -> bool:
    numbers = isinstance(box, list) and all(
        type(edge) in (int, float) and low <= edge <= high for edge in box
    )
    return numbers and len(box) == 4 and min(box[2] - box[0], box[3] - box[1]) >= least
