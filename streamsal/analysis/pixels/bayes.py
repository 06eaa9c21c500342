"""Park and Yu, Eq. 4–8: Bayesian saliency in sliding windows, each with its own prior.

Windows start and end on a lattice of cells. Integral histograms over the cells give any
window's histogram from four look-ups, whatever its area.
"""

from functools import lru_cache
from typing import Any

import cv2
import numpy as np

from streamsal.analysis.pixels.colour import Palette
from streamsal.core.arrays import (
    Floats,
    Labels,
    Map,
)
from streamsal.core.kernel import kernel

# Rahtu's kernels, height by width, and their border, as shares of the longer side.
KERNELS = ((0.25, 0.10), (0.30, 0.30), (0.50, 0.50), (0.70, 0.40))
BORDER = 0.1
PRIOR_LIMIT = 0.01  # A prior of 0 or 1 would overrule any colour evidence.
SMOOTHING = 0.5  # in bin widths


def bayes(
    palette: Palette, prior: Map, step: float, *, weighted: bool = False, fixed_prior: float = 0
) -> Map:
    """(h, w) float32: the largest P(salient | colour) over the kernels that hold each pixel.

        P = h₁ P₁ / (h₁ P₁ + h₀ (1 − P₁))

    h₁ is the kernel's histogram, h₀ that of the rest of the window, and P₁ the kernel's mean
    of `prior` (h, w). When `weighted`, a kernel's pixel counts towards h₁ only as far as
    `prior` says, and towards h₀ for the remainder.
    """
    bins = palette.bins
    cell, windows = lattice(bins.shape, step)
    rows, columns = (-(-side // cell) for side in bins.shape)
    count = len(palette.centres)
    # Two more entries ride along with each histogram: its total, and the sum of the prior.
    length = -(-(count + 2) // 8) * 8
    spread = np.zeros((count, length), np.float32)
    spread[:, :count] = smoothing(palette.centres)
    spread[:, -1] = 1
    everything, claimed = np.zeros((2, rows + 1, columns + 1, length), np.float32)
    _integrate(
        bins, prior, weighted, cell, spread, np.zeros((2, count), np.float32), everything, claimed
    )
    best = np.zeros((rows, columns, length), np.float32)
    scratch = np.empty((2, columns, length), np.float32)
    for window in windows:
        _slide(everything, claimed, *window, float(fixed_prior), scratch[0], scratch[1], best)
    saliency = np.empty(bins.shape, np.float32)
    _look_up(best, bins, cell, saliency)
    return saliency


@lru_cache(maxsize=8)
def lattice(shape: tuple[int, ...], step: float) -> tuple[int, list[tuple[int, int, int]]]:
    """The side of a cell in pixels, and each window's kernel height, width and border in cells."""
    cell = max(round(step * max(shape)), 1)
    rows, columns = (-(-side // cell) for side in shape)

    def cells(share: float) -> int:
        return max(round(share * max(shape) / cell), 1)

    return cell, [
        (min(cells(height), rows), min(cells(width), columns), cells(BORDER * max(height, width)))
        for height, width in KERNELS
    ]


def smoothing(centres: Floats) -> Floats:
    """(count, count): the shares in which a pixel of each bin is spread over all bins."""
    lengths = np.einsum("ij,ij->i", centres, centres)
    squared = lengths + lengths[:, None] - 2 * (centres @ centres.T.copy())
    # Far bins keep a trace, as numbers near zero are slow to compute with.
    shares = cv2.exp(np.maximum(squared * np.float32(-0.5 / SMOOTHING**2), -20))
    return shares / shares.sum(axis=1, keepdims=True)


@kernel
def _integrate(
    bins: Labels,
    prior: Map,
    weighted: bool,
    cell: int,
    spread: Floats,
    counts: Floats,
    everything: Floats,
    claimed: Floats,
) -> None:
    height, width = bins.shape
    length = spread.shape[1]
    for row in range(everything.shape[0] - 1):
        for column in range(everything.shape[1] - 1):
            whole, part = everything[row + 1, column + 1], claimed[row + 1, column + 1]
            for y in range(row * cell, min((row + 1) * cell, height)):
                for x in range(column * cell, min((column + 1) * cell, width)):
                    counts[0, bins[y, x]] += 1
                    counts[1, bins[y, x]] += prior[y, x] if weighted else 1
                    whole[length - 2] += prior[y, x]
            for b in range(counts.shape[1]):
                pixels, salient = counts[0, b], counts[1, b]
                if pixels > 0:
                    counts[0, b] = counts[1, b] = 0
                    for k in range(length):
                        whole[k] += pixels * spread[b, k]
                        part[k] += salient * spread[b, k]
            for sums in (everything, claimed):
                here, left = sums[row + 1, column + 1], sums[row + 1, column]
                above, corner = sums[row, column + 1], sums[row, column]
                for k in range(length):
                    here[k] += left[k] + above[k] - corner[k]


@kernel
def _slide(
    everything: Floats,
    claimed: Floats,
    height: int,
    width: int,
    border: int,
    fixed_prior: float,
    posteriors: Floats,
    across: Floats,
    best: Floats,
) -> None:
    rows, columns, length = best.shape
    tiny = np.float32(1e-4)
    for top in range(rows - height + 1):
        bottom = top + height
        y0, y1 = max(top - border, 0), min(bottom + border, rows)
        for column in range(columns):
            for k in range(length):
                across[column, k] = 0
        for left in range(columns - width + 1):
            right = left + width
            x0, x1 = max(left - border, 0), min(right + border, columns)
            inner = _box_sum(claimed, top, left, bottom, right, length - 1)
            outer = _box_sum(everything, y0, x0, y1, x1, length - 1) - inner
            if outer < 0.5:
                continue  # The kernel fills the frame: there is nothing to compare it with.
            prior = _box_sum(everything, top, left, bottom, right, length - 2)
            prior /= _box_sum(everything, top, left, bottom, right, length - 1)
            prior = fixed_prior if fixed_prior else min(max(prior, PRIOR_LIMIT), 1 - PRIOR_LIMIT)
            for_it, against = np.float32(prior / max(inner, 1)), np.float32((1 - prior) / outer)
            for k in range(length):
                h1 = max(_box_sum(claimed, top, left, bottom, right, k), np.float32(0))
                h0 = max(_box_sum(everything, y0, x0, y1, x1, k) - h1, tiny)
                posteriors[left, k] = h1 * for_it / (h1 * for_it + h0 * against)
            # Eq. 8, first along the row of windows and then down the rows that they cover.
            for column in range(left, right):
                for k in range(length):
                    across[column, k] = max(across[column, k], posteriors[left, k])
        for row in range(top, bottom):
            for column in range(columns):
                for k in range(length):
                    best[row, column, k] = max(best[row, column, k], across[column, k])


@kernel
def _box_sum(sums: Floats, top: int, left: int, bottom: int, right: int, k: int) -> Any:
    return sums[bottom, right, k] - sums[top, right, k] - sums[bottom, left, k] + sums[top, left, k]


@kernel
def _look_up(best: Floats, bins: Labels, cell: int, saliency: Map) -> None:
    for y in range(bins.shape[0]):
        for column in range(best.shape[1]):
            posteriors = best[y // cell, column]
            for x in range(column * cell, min((column + 1) * cell, bins.shape[1])):
                saliency[y, x] = posteriors[bins[y, x]]
