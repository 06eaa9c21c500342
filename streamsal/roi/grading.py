"""How many QP steps each part of a frame can give up, or deserves to gain.

Bits are best spent when a block's quantiser falls by 3 steps for each doubling of the attention
that it gets. The gaze map is sharper than a crowd of viewers, so a gentler slope stands in.
"""

import math
from weakref import WeakKeyDictionary

import cv2
import numpy as np

from streamsal.config import Roi
from streamsal.core.arrays import Map
from streamsal.core.geometry import inside, size_of, to_fractions, to_pixels, within
from streamsal.core.smoothing import blurred
from streamsal.results import Result

# All in units of `roi.strength`, which is what the background gives up.
BEST = -2 / 3
_SLOPES = 0.45, 0.22  # for each doubling of gaze, when it is spread over
_AREAS = 0.1, 0.3  # these shares of the frame
_AT_FIXATIONS = -0.2  # where the gaze map is as high as at the average fixation
# The most that an object gives up: alone, in a crowd, and below a face in close-up.
_SUBJECT, _ONE_OF_MANY, _BODY = 0.1, 0.45, 0.6
_CROWD, _CLOSE_UP = (0.15, 0.3), (0.1, 0.16)  # from and to: shares of the frame, and of its height
_SUSPECTED, _AROUND = 0.025, np.ones((5, 5), np.uint8)  # Sparing it in vain costs little.

_SPREAD = 0.04  # of the longer side: the fovea, and eyes that miss
_EDGE = 0.008  # of the longer side
_SURE_FACE = 0.5, 0.7  # from and to, in score; a doubtful face alone must not blur all else
_PATIENCE = 1.5  # seconds for which the map outlasts its last subject, and over which it then fades


_graded: WeakKeyDictionary[Result, dict[Roi, Map]] = WeakKeyDictionary()


def grades(result: Result, settings: Roi) -> Map:
    """On the grid, from `BEST` to 1. All 0 where nothing has been found for a while.

    Every output of a frame asks for the same map, so it is kept for as long as the result is.
    """
    known = _graded.setdefault(result, {})
    if settings not in known:
        known[settings] = _grades(result, settings)
    return known[settings]


def _grades(result: Result, settings: Roi) -> Map:
    maps, longer = result.maps, max(result.maps.saliency.shape)
    vacant = (result.time - maps.owned_at).astype(np.float32) * (maps.owners == 0)
    gaze = maps.gaze()
    spread = np.maximum(blurred(gaze, _SPREAD), 0) + np.float32(1e-6)
    # Against the average fixation rather than the peak, so that the map flattens as gaze spreads.
    usual = float((spread * spread).sum() / spread.sum())
    area = float(spread.mean()) / usual
    slope = float(np.interp(area, _AREAS, _SLOPES)) / math.log(2)
    graded = np.clip(_AT_FIXATIONS - slope * cv2.log(spread / usual), BEST, 1)

    # Protection comes at once and goes slowly, so that quality does not pump.
    held = np.clip(1 - vacant / max(settings.release, 1e-6), 0, 1)
    reach = 2 * round(settings.margin * longer) + 1
    held = cv2.dilate(held, np.ones((reach, reach), np.uint8))
    held = np.maximum(held, blurred(held, _EDGE))
    graded = np.minimum(graded, 1 - held * (1 - _subject_grade(result, area)))
    np.minimum(graded, 0, out=graded, where=cv2.dilate(maps.suspected(), _AROUND) > _SUSPECTED)
    for zone in result.ignored:
        cells = within(to_fractions(zone, result.size), maps.active)
        inside(graded, to_pixels(cells, size_of(graded)))[:] = 1
    return (graded * _confidence(result, float(vacant.min()))).astype(np.float32)


def _confidence(result: Result, vacant: float) -> float:
    """That anything here draws the eye, `vacant` seconds after an object was last in view."""
    if result.text or result.protected:
        return 1
    patience = min(_PATIENCE, result.maps.occupied + 1e-6)  # A mere glimpse was likely a mistake.
    surest = max((face.score for face in result.faces), default=0)
    return min(max(2 - vacant / patience, float(np.interp(surest, _SURE_FACE, (0, 1)))), 1)


def _subject_grade(result: Result, area: float) -> float:
    """The larger a face is, the less anyone looks at the body below it. And the larger the `area`
    that gaze is spread over, the less any one subject matters."""
    tallest = max((face.box[3] - face.box[1] for face in result.faces), default=0) / result.height
    by_face = np.interp(tallest, _CLOSE_UP, (_SUBJECT, _BODY))
    by_crowd = np.interp(area, _CROWD, (_SUBJECT, _ONE_OF_MANY))
    return _SUBJECT if result.followed else float(max(by_face, by_crowd))
