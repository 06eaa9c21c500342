"""Photos, scaled and reframed as video is."""

import cv2
import numpy as np

from streamsal.core.arrays import Raster
from streamsal.core.geometry import Size, inside, size_of
from streamsal.media.write.backdrop import blurred
from streamsal.media.write.planes import Composition, clipped


def render_still(image: Raster, composition: Composition) -> Raster:
    """From BGR or BGRA. Bars are black, or clear; the blur is as clear as what it is made of."""
    size, has_alpha = composition.size, image.shape[2] == 4
    out = np.zeros((size[1], size[0], image.shape[2]), np.uint8)
    if composition.backdrop:
        source = inside(image, composition.backdrop)
        if has_alpha:
            out[:] = _straight(blurred(_premultiplied(source), size))
        else:
            out[:] = blurred(source, size)
    for view, place in composition.parts:
        part, (given, beyond) = inside(out, place), clipped(image, view)
        if any(beyond):
            given = np.pad(given, [beyond[:2], beyond[2:], [0, 0]])
        if given.shape == part.shape:
            part[:] = given
        elif has_alpha:
            part[:] = _straight(_scaled(_premultiplied(given), size_of(part)))
        else:
            part[:] = _scaled(given, size_of(part))
    return out


def _scaled(image: Raster, size: Size) -> Raster:
    shrinks = size[0] < image.shape[1] or size[1] < image.shape[0]
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_CUBIC)


def _premultiplied(image: Raster) -> Raster:
    """What lies under clear pixels is arbitrary, and must not bleed into their neighbours."""
    return cv2.cvtColor(image, cv2.COLOR_RGBA2mRGBA)


def _straight(image: Raster) -> Raster:
    return cv2.cvtColor(np.minimum(image, image[..., 3:]), cv2.COLOR_mRGBA2RGBA)
