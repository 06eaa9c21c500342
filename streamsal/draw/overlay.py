"""Draws a result. Sizes follow the canvas, so it looks the same at any resolution."""

from collections.abc import Collection
from functools import lru_cache
from itertools import product

import cv2
import numpy as np

from streamsal.config import Roi
from streamsal.core.arrays import BgrImage, GreyImage, Map, Raster
from streamsal.core.geometry import Box, Size, size_of, to_fractions, to_pixels
from streamsal.core.projection import project
from streamsal.draw.canvas import Bgr, Canvas
from streamsal.media.frame import Frame
from streamsal.results import Result
from streamsal.roi.grading import BEST
from streamsal.roi.qpmap import view_qp_map

_COLOURS: list[Bgr] = [
    (110, 230, 70),
    (40, 190, 255),
    (255, 200, 70),
    (220, 130, 255),
    (90, 130, 255),
]
_INK: Bgr = (20, 20, 20)
_WHITE: Bgr = (255, 255, 255)
_TEXT: Bgr = (60, 240, 255)
_IGNORED: Bgr = (70, 70, 235)
_PROTECTED: Bgr = (235, 235, 90)
_REGION_COLOURS = np.random.default_rng(0).integers(30, 256, (256, 3), np.uint8)
_LAYER_SIDE = 256
_LEGIBLE = 480  # pixels along the longer side


class Overlay:
    def __init__(self, canvas: Canvas, result: Result, view: Box | None = None) -> None:
        """`view` is the part of the frame that the canvas shows; by default all of it."""
        self._canvas, self._result = canvas, result
        self._view = view or (0, 0, *result.size)
        self._fractions = to_fractions(self._view, result.size)
        side = float(np.sqrt(np.prod(canvas.size)))
        self._line, self._text = max(2 * round(side / 800), 2), max(round(side / 42), 11)

    def draw(self, views: Collection[str], roi: Roi) -> None:
        result = self._result
        self._tints(views, roi)
        if "mask" in views:
            self._masks()
        for panel in result.panels:
            self._outline(self._placed(panel.from_), _WHITE, self._line)
        if "text" in views:
            for line in result.text:
                self._outline(self._placed(line.box), _TEXT, self._line)
        if "faces" in views:
            for face in result.faces:
                self._corners(
                    self._placed(face.box), _colour(face.object) if face.object else _WHITE
                )
        if "box" in views:
            self._zones()
            self._boxes()

    def caption(self, text: str) -> None:
        self._label(text, 0, self._canvas.size[1], _INK, _WHITE)

    def _label(self, text: str, left: int, bottom: int, ground: Bgr, ink: Bgr) -> None:
        letters = _letters(text, self._text)
        width, height = size_of(letters)
        left, top = max(min(left, self._canvas.size[0] - width), 0), max(bottom - height, 0)
        self._canvas.fill((left, top, left + width, top + height), ground)
        self._canvas.stencil(left, top, letters, ink)

    def _tints(self, views: Collection[str], roi: Roi) -> None:
        """The views that cover the whole picture."""
        maps, canvas = self._result.maps, self._canvas
        if "regions" in views:
            tints = _REGION_COLOURS[maps.regions() % len(_REGION_COLOURS)]
            canvas.mix(self._layer(tints, cv2.INTER_NEAREST), 0.5, cv2.INTER_NEAREST)
        if "heat" in views:
            self._heat(maps.saliency)
        if "gaze" in views:
            self._heat(cv2.sqrt(maps.gaze()))
        if "roi" in views:
            gains = roi.strength - view_qp_map(self._result, roi, self._view, canvas.size)
            levels = cv2.convertScaleAbs(gains, alpha=255 / max(roi.strength * (1 - BEST), 1))
            canvas.mix(cv2.applyColorMap(levels, cv2.COLORMAP_VIRIDIS), 0.45, cv2.INTER_NEAREST)

    def _heat(self, values: Map) -> None:
        levels = self._layer(cv2.convertScaleAbs(values, alpha=255))
        self._canvas.mix(cv2.applyColorMap(levels, cv2.COLORMAP_INFERNO), 0.55)

    def _zones(self) -> None:
        for zones, colour in (self._result.ignored, _IGNORED), (self._result.protected, _PROTECTED):
            for zone in zones:
                self._corners(self._placed(zone), colour)

    def _boxes(self) -> None:
        """The main subject lies on top of the others, and every label on top of every box."""
        objects = self._result.objects[::-1]
        for found in objects:
            line = self._line * (2 if found is objects[-1] else 1)
            self._outline(self._placed(found.box), _colour(found.id), line)
        for found in objects:
            left, top, _, _ = self._placed(found.box)
            self._label(f"#{found.id}  {found.score:.0%}", left, top, _colour(found.id), _INK)

    def _layer(self, values: Raster, interpolation: int = cv2.INTER_LINEAR) -> Raster:
        active = self._result.maps.active
        if np.array_equal(active, self._fractions):
            return values
        return project(values, active, self._fractions, (_LAYER_SIDE, _LAYER_SIDE), interpolation)

    def _placed(self, box: Box) -> Box:
        left, top, right, bottom = self._view
        shifted = np.subtract(box, (left, top) * 2) / ((right - left, bottom - top) * 2)
        return to_pixels(shifted, self._canvas.size)

    def _outline(self, box: Box, colour: Bgr, line: int) -> None:
        left, top, right, bottom = box
        self._canvas.fill((left, top, right, top + line), colour)
        self._canvas.fill((left, bottom - line, right, bottom), colour)
        self._canvas.fill((left, top, left + line, bottom), colour)
        self._canvas.fill((right - line, top, right, bottom), colour)

    def _corners(self, box: Box, colour: Bgr) -> None:
        left, top, right, bottom = box
        arm, line = max(min(right - left, bottom - top) // 4, self._line), self._line
        for across, down in (arm, line), (line, arm):
            for x, y in product((left, right - across), (top, bottom - down)):
                self._canvas.fill((x, y, x + across, y + down), colour)

    def _masks(self) -> None:
        for found in self._result.objects:
            box = self._placed(found.box)
            levels = self._result.mask_in_box(found).view(np.uint8) * np.uint8(255)
            part = cv2.resize(levels, (box[2] - box[0], box[3] - box[1]))
            rim = part - cv2.erode(part, np.ones((self._line + 1,) * 2, np.uint8))
            self._canvas.stencil(box[0], box[1], cv2.max(part // 3, rim), _colour(found.id))


def drawn(image: BgrImage, result: Result, views: Collection[str], roi: Roi) -> BgrImage:
    """A copy of a BGR image of the whole frame, at any size, with the result on it."""
    image = image.copy()
    Overlay(Canvas([image]), result).draw(views, roi)
    return image


def drawn_to_fit(
    frame: Frame, result: Result, views: Collection[str], roi: Roi, room: Size
) -> BgrImage:
    """For a screen: with square pixels, within `room`, and enlarged if too small to label."""
    width, height = result.width * float(frame.pixel_aspect), result.height
    scale = min(room[0] / width, room[1] / height, max(1, _LEGIBLE / max(width, height)))
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    return drawn(frame.image(None if size == frame.size else size), result, views, roi)


def _colour(identity: int) -> Bgr:
    return _COLOURS[(identity - 1) % len(_COLOURS)]


@lru_cache(maxsize=256)
def _letters(text: str, size: int) -> GreyImage:
    font, pad = cv2.FontFace("sans"), size // 3
    width = cv2.getTextSize((0, 0), text, (0, 0), font, size, 500)[2]
    letters = np.zeros((2 * ((size + 2 * pad) // 2), 2 * (width // 2 + pad + 1)), np.uint8)
    cv2.putText(letters, text, (pad, pad + round(size * 0.85)), (255,), font, size, 500)
    return letters
