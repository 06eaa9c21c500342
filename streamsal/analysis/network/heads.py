"""Faces and lines of text, read from the network's raw maps."""

from dataclasses import dataclass

import cv2
import numpy as np

from streamsal.analysis.pixels.odds import probability
from streamsal.core.arrays import Floats, FractionalBox, Map
from streamsal.core.geometry import covered, size_of

_FAINT_FACE = 0.3  # Enough to keep a face that is already known.
_CLEAR_FACE = 2.1  # cells tall; in a smaller one, any blob the colour of skin passes
_SAME_FACE = 0.5  # share of the smaller box
_MOST_FACES = 100
_FAINT_TEXT = 0.3
_WORD_GAP = np.ones((1, 3), np.uint8)  # cells
_TEXT_MARGIN = np.array([-0.5, -0.3, 0.5, 0.3])  # cells
_SMALLEST_TEXT = 6  # cells


@dataclass(frozen=True)
class ScoredBox:
    box: FractionalBox  # of the network's input
    score: float


def faces_in(maps: Floats) -> list[ScoredBox]:
    """Surest first. `maps` (5, h, w) hold the log-odds of a face's centre, the step to it in
    face sizes, and the log of its width and height in cells."""
    chance = probability(maps[0])
    rows, columns = np.nonzero((chance > _FAINT_FACE) & (chance == cv2.dilate(chance, None)))
    faces: list[ScoredBox] = []
    for peak in np.argsort(-chance[rows, columns], kind="stable")[:_MOST_FACES]:
        y, x = rows[peak], columns[peak]
        sides = np.exp(maps[3:, y, x].astype(float))
        centre = maps[1:3, y, x] * np.sqrt(sides.prod()) + (x + 0.5, y + 0.5)
        box = np.concatenate([centre - sides / 2, centre + sides / 2]) / (size_of(chance) * 2)
        if all(max(covered(box, f.box), covered(f.box, box)) < _SAME_FACE for f in faces):
            clarity = min(sides[1] / _CLEAR_FACE, 1)
            faces.append(ScoredBox(box, float(chance[y, x] * clarity)))
    return faces


def text_in(chance: Map) -> list[ScoredBox]:
    """Lines, or blocks where lines touch, from the chance of text at each cell."""
    text = cv2.morphologyEx((chance > _FAINT_TEXT).view(np.uint8), cv2.MORPH_CLOSE, _WORD_GAP)
    _, labels, blobs, _ = cv2.connectedComponentsWithStats(text, connectivity=4)
    # Each cell's own chance weighs it, so that a faint fringe does not lower the score.
    weights, sums = (np.bincount(labels.ravel(), part.ravel()) for part in (chance, chance**2))
    return [
        ScoredBox(
            (_TEXT_MARGIN + [x, y, x + w, y + h]) / (size_of(chance) * 2), sums[n] / weights[n]
        )
        for n, (x, y, w, h, area) in enumerate(blobs.tolist())
        if n and area >= _SMALLEST_TEXT
    ]
