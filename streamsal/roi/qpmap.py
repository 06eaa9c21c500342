"""The one map that every region-of-interest output derives from."""

from collections.abc import Sequence

import cv2
import numpy as np

from streamsal.config import Config, Roi
from streamsal.core.arrays import QpMap
from streamsal.core.geometry import (
    Box,
    Size,
    inside,
    placed,
    size_of,
    to_fractions,
    to_pixels,
    within,
)
from streamsal.core.projection import project
from streamsal.results import Panel, Result
from streamsal.roi.grading import grades

BLOCK = 16  # pixels: a macroblock
_MAX_CELLS = 64  # along the longer side; larger frames use coarser cells, for fewer rectangles
_SAMPLES = 4  # along each side of a cell
_LEVELS = 3  # steps from 0 to the background; VP9 and SVT-AV1 take 7 levels in all


def qp_map(result: Result, config: Config | None = None) -> QpMap:
    """QP offsets for the 16×16 blocks of the upright frame: (⌈height/16⌉, ⌈width/16⌉) int8.

    Negative where people look, never above 0 on faces, text and protected zones, and
    `roi.strength` on the background. All 0 with nothing in view.
    """
    settings = config.roi if config else Roi()
    return view_qp_map(result, settings, (0, 0, *result.size), result.size)


def view_qp_map(result: Result, settings: Roi, view: Box, size: Size) -> QpMap:
    """The same for the part `view` of the frame, encoded at `size`."""
    return panels_qp_map(result, settings, [Panel(view, (0, 0, 1, 1))], size)


def panels_qp_map(result: Result, settings: Roi, panels: Sequence[Panel], size: Size) -> QpMap:
    """The same for an output of `size` that shows `panels`. Between them lies background."""
    columns, rows = (-(-side // BLOCK) for side in size)
    per_cell = -(-max(rows, columns) // _MAX_CELLS)
    cells = -(-columns // per_cell), -(-rows // per_cell)
    # The last cells may overhang the picture.
    output = np.array([0, 0, *np.divide(size, cells) / (per_cell * BLOCK)])
    graded = grades(result, settings)
    background = float(graded.max())
    samples = np.full((cells[1] * _SAMPLES, cells[0] * _SAMPLES), background, np.float32)
    ceiling = np.ones(cells[::-1], np.float32)
    spared = [
        *(face.box for face in result.faces),
        *(line.box for line in result.text),
        *result.protected,
    ]
    for panel in panels:
        view, to = to_fractions(panel.from_, result.size), placed(np.array(panel.to), output)
        part = inside(samples, to_pixels(to, size_of(samples)))
        part[:] = project(graded - background, result.maps.active, view, size_of(part)) + background
        for box in spared:
            seen = np.clip(within(to_fractions(box, result.size), view), 0, 1)
            if (seen[2:] > seen[:2]).all():
                left, top, right, bottom = placed(seen, to) * (cells * 2)
                ceiling[int(top) : int(np.ceil(bottom)), int(left) : int(np.ceil(right))] = 0
    width, height = to_pixels(output, size_of(samples))[2:]
    samples[:, width:] = samples[:, width - 1 : width]
    samples[height:] = samples[height - 1]
    by_cell = np.minimum(cv2.resize(samples, cells, interpolation=cv2.INTER_AREA), ceiling)
    offsets = np.rint(np.rint(by_cell * _LEVELS) * (settings.strength / _LEVELS)).astype(np.int8)
    return offsets.repeat(per_cell, 0).repeat(per_cell, 1)[:rows, :columns]
