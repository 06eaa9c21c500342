"""Crops read back from JSON Lines that a person may have edited."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from streamsal.core.geometry import MAX_SIDE
from streamsal.errors import UsageError, cause
from streamsal.media.frame import Frame
from streamsal.results import Panel, Result


class CropPath:
    """Frames without a line glide between the nearest lines that have a crop."""

    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            lines = path.read_text("utf-8-sig").splitlines()
        except UnicodeError:
            raise UsageError(f"{path}: not UTF-8 text, which JSON Lines must be") from None
        except OSError as error:
            raise UsageError(f"{path}: {cause(error)}") from None
        crops: dict[int, list[float]] = {}
        for number, line in enumerate(lines, 1):
            entry = _parsed(line, f"{path}, line {number}") if line.strip() else None
            if entry and crops.setdefault(entry[0], entry[1]) != entry[1]:
                raise UsageError(f"{path}, line {number}: frame {entry[0]} has another crop too")
        if not crops:
            raise UsageError(f"{path}: no line has a crop; write one with --reframe and --jsonl")
        self._frames = np.array(sorted(crops), float)
        edges = np.array([crops[frame] for frame in sorted(crops)], float).T
        self._tracks = [edges[0].copy(), edges[1].copy(), edges[2] - edges[0], edges[3] - edges[1]]

    def apply(self, pairs: Iterable[tuple[Frame, Result]]) -> Iterator[tuple[Frame, Result]]:
        for frame, result in pairs:
            left, top, width, height = (
                round(float(np.interp(result.frame, self._frames, track))) for track in self._tracks
            )
            if width > result.width or height > result.height:
                raise UsageError(
                    f"{self._path}: the crop of frame {result.frame} is {width}×{height}, "
                    f"larger than the frame, {result.width}×{result.height}"
                )
            left = min(max(left, 0), result.width - width)
            top = min(max(top, 0), result.height - height)
            result.panels = (Panel((left, top, left + width, top + height), (0, 0, 1, 1)),)
            yield frame, result


def _parsed(line: str, place: str) -> tuple[int, list[float]] | None:
    try:
        entry = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{place}: not JSON ({getattr(error, 'msg', 'too large')})") from None
    frame: Any = entry.get("frame") if isinstance(entry, dict) else None
    if type(frame) not in (int, float) or abs(frame) > 2**53 or frame % 1:
        raise UsageError(f'{place}: each line needs a whole number as its "frame"')
    if (crop := entry.get("crop")) is None:
        return None
    numbers = isinstance(crop, list) and all(
        type(edge) in (int, float) and abs(edge) <= 2 * MAX_SIDE for edge in crop
    )
    if not numbers or len(crop) != 4 or crop[2] - crop[0] < 1 or crop[3] - crop[1] < 1:
        raise UsageError(f'{place}: "crop" must be [left, top, right, bottom], not {crop}')
    return int(frame), crop
