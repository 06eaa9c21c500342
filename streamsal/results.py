"""What streamsal finds in a frame.

Boxes are left, top, right and bottom in pixels of the upright frame; the last two are exclusive.
"""

import weakref
from collections.abc import Callable
from dataclasses import InitVar, dataclass, field, replace
from functools import cached_property, partial
from typing import Any, TypeAlias

import cv2
import numpy as np

from streamsal.core.arrays import (
    BgrImage,
    Floats,
    FractionalBox,
    GreyImage,
    Labels,
    Map,
    Mask,
    Raster,
)
from streamsal.core.geometry import (
    Box,
    Size,
    area_of,
    inside,
    size_of,
    to_fractions,
    to_pixels,
    within,
)
from streamsal.core.outline import SMOOTHING, Outline
from streamsal.core.projection import project
from streamsal.core.upscale import upscale

Target: TypeAlias = tuple[float, float, float, float]
_SURELY_IN, _SURELY_OUT = 0.6, 0.4


@dataclass(frozen=True)
class SalientObject:
    id: int  # stays with its object and is never reused
    box: Box
    score: float  # confidence, 0 to 1
    still: float = 0.0  # seconds since it last moved on its own, or was first seen
    outline: InitVar[Outline | None] = None

    def __post_init__(self, outline: Outline | None) -> None:
        vars(self).update(_outline=outline, _result=None)

    @property
    def mask(self) -> Mask:
        """(height, width) bool: this object alone.

        An object does not keep its frame in memory. Once the result is gone, its outline is
        interpolated rather than fitted to the frame's edges.
        """
        own = vars(self)
        result = own["_result"] and own["_result"]()
        return result.mask_of(self) if result else own["_outline"].mask()

    def later(self, still: float) -> "SalientObject":
        """The same object in a later frame."""
        return replace(self, still=still, outline=vars(self)["_outline"])

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_result": None}


@dataclass(frozen=True)
class Face:
    box: Box
    score: float  # confidence, 0 to 1
    object: int | None  # its owner's id
    speaking: float = 0.0  # 0 to 1: how surely the lips move with the sound


@dataclass(frozen=True)
class Text:
    box: Box  # of a line, or of a block of lines


@dataclass(frozen=True)
class Panel:
    """A part of the frame that a reframe shows."""

    from_: Box
    to: Target  # left, top, right, bottom in fractions of the output


@dataclass(frozen=True)
class Maps:
    """The small maps behind a result. They cover `active`: the frame less any black bars."""

    active: FractionalBox
    lit: Box  # the same in pixels, without the sliver of each bar that the grid leaves
    thumbnail: BgrImage
    saliency: Map  # 0 to 1
    owners: Labels  # the id of the object at each cell, or 0
    owned_at: Floats  # the `time` at which each cell was last part of an object
    occupied: float  # seconds of this shot for which any object was in view
    suspected: Callable[[], Map]  # the chance of a face or text, also where too faint for a box
    gaze: Callable[[], Map]  # with its peak at 1, on a grid of its own
    regions: Callable[[], Labels]  # the last keyframe's regions, carried to this frame


@dataclass(eq=False)
class Result:
    """One frame's objects, main subject first. Full-size arrays are made when first read."""

    frame: int
    time: float
    width: int
    height: int
    keyframe: bool
    cut: bool
    objects: tuple[SalientObject, ...]
    faces: tuple[Face, ...]
    text: tuple[Text, ...]
    maps: Maps = field(repr=False)
    load_image: Callable[[], BgrImage] = field(repr=False)
    ignored: tuple[Box, ...] = ()  # the user's zones
    protected: tuple[Box, ...] = ()
    followed: bool = False  # whether the user chose the main subject
    latency_ms: float | None = None
    panels: tuple[Panel, ...] = ()  # What none covers is filled with a blur of the frame.
    source: str | None = None

    def __post_init__(self) -> None:
        for found in self.objects:
            vars(found)["_result"] = weakref.ref(self)

    def __getstate__(self) -> dict[str, Any]:
        """A decoder's frame cannot be pickled, so its pixels travel instead."""
        return vars(self) | {"load_image": partial(np.asarray, self.image)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.__post_init__()

    @property
    def size(self) -> Size:
        return self.width, self.height

    @property
    def crop(self) -> Box | None:
        return self.panels[0].from_ if self.panels else None

    @cached_property
    def image(self) -> BgrImage:
        """The upright frame: (height, width, 3) BGR uint8."""
        return self.load_image()

    @cached_property
    def saliency(self) -> Map:
        """(height, width) float32, 0 to 1."""
        return self.saliency_levels * np.float32(1 / 255)

    @cached_property
    def saliency_levels(self) -> GreyImage:
        """The saliency as (height, width) uint8."""
        return self._along_edges(self.maps.saliency)

    @cached_property
    def gaze(self) -> Map:
        """(height, width) float32, 0 to 1 with its peak at 1: where people will look."""
        return self._peaked(self.maps.gaze())

    @cached_property
    def gaze_levels(self) -> GreyImage:
        """The gaze as (height, width) uint8."""
        return self._peaked(cv2.convertScaleAbs(self.maps.gaze(), alpha=255))

    @cached_property
    def mask(self) -> Mask:
        """(height, width) bool: the pixels of all objects."""
        mask = np.zeros((self.height, self.width), bool)
        for found in self.objects:
            inside(mask, found.box)[:] |= self.mask_in_box(found)
        return mask

    def mask_of(self, found: SalientObject) -> Mask:
        mask = np.zeros((self.height, self.width), bool)
        inside(mask, found.box)[:] = self.mask_in_box(found)
        return mask

    def mask_in_box(self, found: SalientObject) -> Mask:
        """The part of an object's mask that its box holds, which is all of it."""
        part = inside(self._owned_levels, found.box) > 127
        if len(self.objects) == 1:
            return part
        # Where two objects meet, a pixel goes to the one with more cells around it.
        shares = [
            cv2.GaussianBlur((self.maps.owners == each.id).astype(np.float32), (0, 0), SMOOTHING)
            for each in sorted(self.objects, key=lambda each: each.id != found.id)
        ]
        lead, view = shares[0] - np.max(shares[1:], axis=0), to_fractions(found.box, self.size)
        return part & (project(lead, self.maps.active, view, size_of(part)) > 0)

    def object_at(self, x: float, y: float) -> SalientObject | None:
        """The object that a pixel is on, or else the smallest whose box holds it."""
        owners, point = self.maps.owners, np.divide((x, y, x, y), self.size * 2)
        left, top, _, _ = to_pixels(within(point, self.maps.active), size_of(owners))
        around = [o for o in self.objects if o.box[0] <= x < o.box[2] and o.box[1] <= y < o.box[3]]
        return min(
            around,
            key=lambda o: (o.id != owners[top, left], area_of(o.box)),
            default=None,
        )

    def to_dict(self) -> dict[str, Any]:
        """The frame's JSON line."""
        optional = {
            "latency_ms": None if self.latency_ms is None else round(self.latency_ms, 1),
            "crop": self.crop and list(self.crop),
            "panels": [{"from": [*p.from_], "to": [*p.to]} for p in self.panels] or None,
            "source": self.source,
        }
        return {
            "frame": self.frame,
            "time": round(self.time, 6),
            "width": self.width,
            "height": self.height,
            "keyframe": self.keyframe,
            "cut": self.cut,
            "objects": [
                {
                    "id": o.id,
                    "box": [*o.box],
                    "score": round(o.score, 3),
                    "still": round(o.still, 3),
                }
                for o in self.objects
            ],
            "faces": [
                {"box": [*face.box], "score": round(face.score, 3), "object": face.object}
                for face in self.faces
            ],
            "text": [{"box": [*line.box]} for line in self.text],
        } | {key: value for key, value in optional.items() if value is not None}

    @cached_property
    def _owned_levels(self) -> GreyImage:
        owned, saliency = self.maps.owners > 0, self.maps.saliency
        fringe = cv2.dilate(owned.view(np.uint8), np.ones((3, 3), np.uint8))
        # The regions say which cells belong; saliency places the outline between cells.
        own, beside = np.maximum(saliency, _SURELY_IN), np.minimum(saliency, _SURELY_OUT)
        return self._along_edges(np.where(owned, own, beside * fringe))

    def _along_edges(self, values: Map) -> GreyImage:
        image = inside(self.image, to_pixels(self.maps.active, self.size))
        return self._framed(upscale(values, self.maps.thumbnail, image))

    def _peaked(self, values: Raster) -> Raster:
        left, top, right, bottom = to_pixels(self.maps.active, self.size)
        scaled = cv2.resize(values, (right - left, bottom - top))
        # No pixel need lie on the middle of the highest cell, so the nearest takes its value.
        _, peak, _, (x, y) = cv2.minMaxLoc(values)
        row, column = np.multiply((y + 0.5, x + 0.5), scaled.shape) // values.shape
        scaled[int(row), int(column)] = peak
        return self._framed(scaled)

    def _framed(self, values: Raster) -> Raster:
        """A map of the active area as one of the frame, with 0 in the bars and ignored zones."""
        left, top, right, bottom = active = to_pixels(self.maps.active, self.size)
        if active != (0, 0, *self.size):
            values = np.pad(values, [(top, self.height - bottom), (left, self.width - right)])
        for zone in self.ignored:
            inside(values, zone)[:] = 0
        return values
