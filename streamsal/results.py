"""What streamsal finds in a frame."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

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
)
from streamsal.core.geometry import Box, Size, inside, to_pixels
from streamsal.core.upscale import upscale


@dataclass(frozen=True)
class SalientObject:
    id: int  # stays with its object and is never reused
    box: Box  # left, top, right, bottom in pixels of the upright frame; the last two exclusive
    score: float  # confidence, 0 to 1


@dataclass(frozen=True)
class Maps:
    """The small maps behind a result. They cover `active`: the frame less any black bars."""

    active: FractionalBox  # a box in fractions of the frame
    thumbnail: BgrImage  # BGR uint8
    saliency: Map  # float32, 0 to 1
    owners: Labels  # int32: the id of the object at each cell, or 0
    owned_at: Floats  # the `time` at which each cell was last part of an object
    regions: Callable[[], Labels]  # int32: the last keyframe's regions, carried to this frame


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
    maps: Maps = field(repr=False)
    load_image: Callable[[], BgrImage] = field(repr=False)
    latency_ms: float | None = None
    crop: Box | None = None
    source: str | None = None

    @property
    def size(self) -> Size:
        return self.width, self.height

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
        return self._at_full_size(self.maps.saliency)

    @cached_property
    def mask(self) -> Mask:
        """(height, width) bool: the pixels of all objects."""
        mask = np.zeros((self.height, self.width), bool)
        if self.objects:
            owned, saliency = self.maps.owners > 0, self.maps.saliency
            fringe = cv2.dilate(owned.view(np.uint8), np.ones((3, 3), np.uint8))
            # The regions say which cells belong; saliency places the outline between cells.
            soft = np.where(owned, np.maximum(saliency, 0.6), np.minimum(saliency, 0.4) * fringe)
            levels = self._at_full_size(soft)
            for found in self.objects:
                np.greater(inside(levels, found.box), 127, out=inside(mask, found.box))
        return mask

    def __getstate__(self) -> dict[str, Any]:
        """A decoder's frame cannot be pickled, so its pixels travel instead."""
        return vars(self) | {"load_image": partial(np.asarray, self.image)}

    def to_dict(self) -> dict[str, Any]:
        """The frame's JSON line."""
        optional = {
            "latency_ms": None if self.latency_ms is None else round(self.latency_ms, 1),
            "crop": self.crop and list(self.crop),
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
                {"id": found.id, "box": list(found.box), "score": round(found.score, 3)}
                for found in self.objects
            ],
        } | {key: value for key, value in optional.items() if value is not None}

    def _at_full_size(self, values: Map) -> GreyImage:
        left, top, right, bottom = active = to_pixels(self.maps.active, self.size)
        levels = upscale(values, self.maps.thumbnail, inside(self.image, active))
        if active == (0, 0, *self.size):
            return levels
        return np.pad(levels, [(top, self.height - bottom), (left, self.width - right)])
