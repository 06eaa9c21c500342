"""A crop that follows the subject as a camera operator would.

Each frame allows a range of positions that keep its subjects. The aim stays put until it leaves
that range, which is the dead zone. The crop is the aim averaged over nearby frames of the same
shot: past and future for a file, so that it eases in early, and only the recent past when live.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction

import cv2
import numpy as np

from streamsal.config import Reframe
from streamsal.core.geometry import Size
from streamsal.media.frame import Frame
from streamsal.results import Result

_SIGMAS = 2.5  # in the look-ahead
_MOST_WAITING = 2**31  # bytes of frames held back
_LIVE_DELAY, _LIVE_SIGMA = 0.08, 0.07  # seconds
_NEARLY_ALL = 0.97  # of the most that any position keeps
_HEADROOM = 0.05  # of the crop's height, above a subject too tall to fit


@dataclass(frozen=True)
class _Aim:
    time: float
    shot: int
    position: float
    axis: int  # 0 where the crop moves across, 1 where it moves down
    size: Size


def crop_size(frame: Size, pixel_aspect: Fraction, aspect: Fraction) -> Size:
    """The largest even size that shows at `aspect`."""
    shape = aspect / pixel_aspect

    def even(side: Fraction, most: int) -> int:
        return min(max(2 * round(side / 2), 2), most - most % 2) or 1

    return even(frame[1] * shape, frame[0]), even(frame[0] / shape, frame[1])


def reframed(
    pairs: Iterable[tuple[Frame, Result]], aspect: Fraction, settings: Reframe, live: bool
) -> Iterator[tuple[Frame, Result]]:
    """Sets each result's `crop`, holding frames back by the look-ahead."""
    ahead = 0.0 if live else settings.look_ahead
    delay, sigma = (0.0, ahead / _SIGMAS) if ahead else (_LIVE_DELAY, _LIVE_SIGMA)
    aims: deque[_Aim] = deque()
    waiting: deque[tuple[Frame, Result, _Aim]] = deque()

    def release() -> tuple[Frame, Result]:
        frame, result, aim = waiting.popleft()
        while aims[0].time < aim.time - delay - _SIGMAS * sigma:
            aims.popleft()
        times, positions = np.array([(a.time, a.position) for a in aims if a.shot == aim.shot]).T
        offsets = np.linspace(-_SIGMAS, _SIGMAS, 41)
        # Sampling by time holds the shot's ends, and is not swayed by a changing frame rate.
        nearby = np.interp(aim.time - delay + offsets * sigma, times, positions)
        corner = [(whole - part) // 2 for whole, part in zip(result.size, aim.size, strict=True)]
        corner[aim.axis] = round(np.average(nearby, weights=np.exp(-0.5 * offsets**2)))
        result.crop = corner[0], corner[1], corner[0] + aim.size[0], corner[1] + aim.size[1]
        return frame, result

    try:
        last_size = None
        for frame, result in pairs:
            size = crop_size(result.size, frame.pixel_aspect, aspect)
            previous = aims[-1] if aims else None
            aims.append(_take_aim(result, size, settings, previous, result.size != last_size))
            last_size = result.size
            waiting.append((frame, result, aims[-1]))
            most = _MOST_WAITING // (3 * result.width * result.height)
            while waiting and (result.time - waiting[0][1].time >= ahead or len(waiting) > most):
                yield release()
    except Exception:  # A damaged file still owes the frames that are waiting.
        while waiting:
            yield release()
        raise
    while waiting:
        yield release()


def _take_aim(
    result: Result, size: Size, settings: Reframe, previous: _Aim | None, resized: bool
) -> _Aim:
    axis = int(result.height - size[1] > result.width - size[0])
    travel = result.size[axis] - size[axis]
    new_shot = previous is None or resized or result.cut
    position = travel / 2 if previous is None or resized else previous.position
    if result.objects:
        low, high = _allowed(result, axis, size[axis], settings.margin)
        position = (low + high) / 2 if new_shot else min(max(position, low), high)
    shot = previous.shot + new_shot if previous else 0
    return _Aim(result.time, shot, min(max(position, 0), travel), axis, size)


def _allowed(result: Result, axis: int, length: int, margin: float) -> tuple[float, float]:
    """The lowest and the highest position that frame the subjects well."""
    main, *others = result.objects
    start, end = main.box[axis], main.box[axis + 2]
    if end - start > length:
        if axis:
            return start - 2 * _HEADROOM * length, start - _HEADROOM * length / 2
        return _keeping_most(result, length)
    for other in others:
        both = min(start, other.box[axis]), max(end, other.box[axis + 2])
        if both[1] - both[0] <= length:
            start, end = both
    room = min(margin * length, 0.4 * (length - (end - start)))
    return end + room - length, start - room


def _keeping_most(result: Result, length: int) -> tuple[float, float]:
    """For a main subject wider than the crop."""
    maps = result.maps
    columns = cv2.reduce(
        (maps.owners == result.objects[0].id).astype(np.float32), 0, cv2.REDUCE_SUM
    )
    edges = np.linspace(maps.active[0], maps.active[2], columns.size + 1) * result.width
    totals = np.concatenate([[0], np.cumsum(columns)])
    starts = np.linspace(0, result.width - length, 256)
    kept = np.interp(starts + length, edges, totals) - np.interp(starts, edges, totals)
    good = starts[kept >= _NEARLY_ALL * kept.max()]
    return good[0], good[-1]
