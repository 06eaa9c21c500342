"""The one map that every region-of-interest output derives from."""

import cv2
import numpy as np

from streamsal.config import Config, Roi
from streamsal.core.arrays import (
    QpMap,
)
from streamsal.core.geometry import Box, Size, to_fractions
from streamsal.core.projection import project
from streamsal.results import Result
from streamsal.roi.protection import protection_of

BLOCK = 16  # pixels: a macroblock
_MAX_CELLS = 64  # along the longer side; larger frames use coarser cells, for fewer rectangles
_SAMPLES = 4  # along each side of a cell
_LEVELS = 3  # steps from subject to background; VP9 and SVT-AV1 take 7 at most


def qp_map(result: Result, config: Config | None = None) -> QpMap:
    """QP offsets for the 16×16 blocks of the upright frame: (⌈height/16⌉, ⌈width/16⌉) int8.

    0 on the subjects, rising to `roi.strength` on the background; all 0 with no subject.
    """
    settings = config.roi if config else Roi()
    return view_qp_map(result, settings, (0, 0, *result.size), result.size)


def view_qp_map(result: Result, settings: Roi, view: Box, size: Size) -> QpMap:
    """The same for the part `view` of the frame, encoded at `size`."""
    columns, rows = (-(-side // BLOCK) for side in size)
    protection = protection_of(result, settings)
    if protection.min() >= 1:
        return np.zeros((rows, columns), np.int8)
    blocks_per_cell = -(-max(rows, columns) // _MAX_CELLS)
    cells = -(-np.array([columns, rows]) // blocks_per_cell)
    covered = to_fractions(view, result.size)
    covered[2:] = covered[:2] + (covered[2:] - covered[:2]) * cells * blocks_per_cell * BLOCK / size
    reach = 2 * round(settings.margin * max(protection.shape)) + 1
    widened = cv2.dilate(protection, np.ones((reach, reach), np.uint8))
    # The blur is the soft edge, which lies outside the margin.
    soft = cv2.GaussianBlur(widened, (0, 0), 0.008 * max(protection.shape))
    samples = project(
        np.maximum(widened, soft), result.maps.active, covered, tuple(cells * _SAMPLES)
    )
    spared = cv2.resize(samples, tuple(cells), interpolation=cv2.INTER_AREA)
    offsets = np.rint(np.rint((1 - spared) * _LEVELS) * (settings.strength / _LEVELS))
    by_block = offsets.astype(np.int8).repeat(blocks_per_cell, 0).repeat(blocks_per_cell, 1)
    return by_block[:rows, :columns]
